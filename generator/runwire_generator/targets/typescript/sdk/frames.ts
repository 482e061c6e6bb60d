// Cuts chunks of a stream into the texts of events. It does no I/O. A chunk may end anywhere, so
// the start of a line is held until its end comes:
//
//     event: a\r           ends a line
//     \ndata: {"n"         the LF belongs to that CR; the rest is held
//     : 1}\n\n             gives { line: 2, name: "a", data: the bytes of {"n": 1} }
//
// What passes the size limit is reported at once, and dropped up to the end of its event.

// Every runtime has these two, but a project need not have their declarations.
declare const TextDecoder: new (
  label: string,
  options: { fatal: boolean; ignoreBOM: boolean },
) => { decode(bytes: Uint8Array): string };
declare const TextEncoder: new () => { encode(text: string): Uint8Array };

export type StreamFormat = "jsonl" | "sse";

export interface RawEvent {
  line: number;
  /** Null in JSON Lines, and empty for a server-sent event without a name. */
  name: string | null;
  /** Null if it is too long. It is valid only until the next event is taken. */
  data: Uint8Array | null;
  lacksLineEnds?: boolean;
}

const [TAB, LF, CR, SPACE, COLON] = [9, 10, 13, 32, 58];
const BOM = [0xef, 0xbb, 0xbf];
const JOINED_LINES = /^(?:event|id|retry)?:.*data:/;
const LINE_OVERHEAD = BOM.length + "data: ".length;
const textDecoders: { decode(bytes: Uint8Array): string }[] = [];

/** With `fatal`, bad UTF-8 throws. Without, it is replaced. */
export function textOf(bytes: Uint8Array, fatal: boolean): string {
  textDecoders[Number(fatal)] ??= new TextDecoder("utf-8", { fatal, ignoreBOM: true });
  return textDecoders[Number(fatal)]!.decode(bytes);
}

export function bytesOf(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

function isBlank(line: Uint8Array): boolean {
  return line.every((byte) => byte === SPACE || (byte >= TAB && byte <= CR));
}

function hasField(line: Uint8Array, field: string): boolean {
  for (let at = 0; at < field.length; at++) if (line[at] !== field.charCodeAt(at)) return false;
  return line.length === field.length || line[field.length] === COLON;
}

function fieldValue(line: Uint8Array, field: string): Uint8Array {
  return line.subarray(field.length + (line[field.length + 1] === SPACE ? 2 : 1));
}

/** Copies what it is given, as a source may use its buffer again. */
class ByteBuffer {
  length = 0;
  private bytes: Uint8Array = new Uint8Array(256);

  add(more: ArrayLike<number>): void {
    const length = this.length + more.length;
    if (length > this.bytes.length) {
      const larger = new Uint8Array(Math.max(length, 2 * this.bytes.length));
      larger.set(this.bytes);
      this.bytes = larger;
    }
    this.bytes.set(more, this.length);
    this.length = length;
  }

  peek(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  /** Empties it. What it returns is valid until the next `add`. */
  take(): Uint8Array {
    const taken = this.peek();
    this.length = 0;
    return taken;
  }
}

/** Without a format, the first line that is not blank tells it. */
export class FrameSplitter {
  private format: StreamFormat | undefined;
  private readonly maxBytes: number;
  private readonly held = new ByteBuffer();
  private followsCr = false;
  private skipsLine = false;
  private line = 1;
  // The server-sent event at hand.
  private name = "";
  private readonly data = new ByteBuffer();
  private dataLine = 0;
  private skipsEvent = false;

  constructor(format: StreamFormat | undefined, maxBytes: number) {
    this.format = format;
    this.maxBytes = maxBytes;
  }

  *feed(chunk: Uint8Array): Iterable<RawEvent> {
    if (chunk.length === 0) return;
    const next = (byte: number, from: number) => {
      const index = chunk.indexOf(byte, from);
      return index < 0 ? chunk.length : index;
    };
    let start = this.followsCr && chunk[0] === LF ? 1 : 0;
    this.followsCr = chunk[chunk.length - 1] === CR;
    for (let lf = -1, cr = -1; start < chunk.length;) {
      if (lf < start) lf = next(LF, start);
      if (cr < start) cr = next(CR, start);
      const end = Math.min(lf, cr);
      const tooLong = this.hold(chunk.subarray(start, end));
      if (tooLong) yield tooLong;
      const event = end < chunk.length && this.endLine();
      if (event) yield event;
      start = end + (end === cr && lf === cr + 1 ? 2 : 1);
    }
  }

  /** The last line needs no newline, and the last event no blank line. */
  *finish(): Iterable<RawEvent> {
    // Lines that came without their ends would pass for one event without data.
    if (this.line === 1 && JOINED_LINES.test(textOf(this.held.peek(), false))) {
      yield { line: 1, name: null, data: null, lacksLineEnds: true };
      return;
    }
    const ofLine = this.endLine();
    if (ofLine) yield ofLine;
    const ofEvent = this.endEvent();
    if (ofEvent) yield ofEvent;
  }

  private hold(piece: Uint8Array): RawEvent | undefined {
    if (this.skipsLine) return undefined;
    const room = this.maxBytes + LINE_OVERHEAD - this.held.length;
    this.held.add(piece.length > room ? piece.subarray(0, room) : piece);
    if (piece.length <= room) return undefined;
    this.skipsLine = true;
    const isComment = this.takeLine()[0] === COLON;
    if (this.format !== "sse") return { line: this.line, name: null, data: null };
    return isComment ? undefined : this.skipEvent();
  }

  private takeLine(): Uint8Array {
    const held = this.held.take();
    const hasBom = this.line === 1 && BOM.every((byte, at) => held[at] === byte);
    const line = hasBom ? held.subarray(BOM.length) : held;
    if (!this.format && !isBlank(line)) {
      const isServerSent = ["", "data", "event", "id", "retry"].some((f) => hasField(line, f));
      this.format = isServerSent ? "sse" : "jsonl";
    }
    return line;
  }

  private endLine(): RawEvent | undefined {
    const line = this.takeLine();
    let event: RawEvent | undefined;
    if (this.skipsLine) {
      this.skipsLine = false;
    } else if (this.format === "sse") {
      event = line.length > 0 ? this.takeField(line) : this.endEvent();
    } else if (!isBlank(line)) {
      event = { line: this.line, name: null, data: line.length <= this.maxBytes ? line : null };
    }
    this.line++;
    return event;
  }

  private takeField(line: Uint8Array): RawEvent | undefined {
    if (hasField(line, "event")) {
      this.name = textOf(fieldValue(line, "event"), false);
    } else if (hasField(line, "data") && !this.skipsEvent) {
      if (this.dataLine > 0) this.data.add([LF]);
      else this.dataLine = this.line;
      this.data.add(fieldValue(line, "data"));
      if (this.data.length > this.maxBytes) return this.skipEvent();
    }
    return undefined;
  }

  private skipEvent(): RawEvent | undefined {
    if (this.skipsEvent) return undefined;
    this.skipsEvent = true;
    return { line: this.dataLine || this.line, name: this.name, data: null };
  }

  private endEvent(): RawEvent | undefined {
    const event = { line: this.dataLine, name: this.name, data: this.data.take() };
    const isWhole = this.dataLine > 0 && !this.skipsEvent;
    this.name = "";
    this.dataLine = 0;
    this.skipsEvent = false;
    return isWhole ? event : undefined;
  }
}
