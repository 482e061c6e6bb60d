// Reads decoded events from JSON Lines or server-sent events.

import { checkEvent } from "../checks.js";
import { isObject, own } from "../is.js";
import { SENTINEL } from "../order/tables.js";
import { DecodeError, parse } from "../runtime.js";
import type { Event } from "../types.js";
import { FrameSplitter, type RawEvent, type StreamFormat, bytesOf, textOf } from "./frames.js";
import { type ServerFraming, decodeWith, protocol } from "./protocol.js";

type Chunk = Uint8Array | string;

/** What is used of a `ReadableStream`, which not every browser can iterate over. */
interface WebStream {
  getReader(): {
    read(): Promise<{ done: boolean; value?: Chunk | undefined }>;
    cancel(): Promise<void>;
    releaseLock(): void;
  };
}

/** Null is an empty stream, as it is for the `body` of a response. */
type Source = WebStream | AsyncIterable<Chunk> | Iterable<Chunk> | Chunk | null;

export interface ReaderOptions {
  /** By default, the first line that is not blank tells it. */
  format?: StreamFormat | undefined;
  /** Takes the error for a bad event, and reading goes on. Without it, the error is thrown. */
  onError?: ((error: ReadError) => void) | undefined;
  /** Of one event. 64 MiB by default. */
  maxBytes?: number | undefined;
}

const MAX_EVENT_BYTES = 64 << 20;
const USUAL_KEEP_ALIVE = /\bping\b|heartbeat|keep-?alive|^(?:done|end|close)$/;

/** Why a part of a stream is no event. */
export class ReadError extends DecodeError {
  /** Counts from 1. */
  readonly line: number;

  constructor(reason: string, pointer: string, line: number) {
    super(reason, pointer);
    this.name = "ReadError";
    this.message = `line ${line}: ${this.message}`;
    this.line = line;
  }
}

/** Yields the events of one stream to `for await`. Leaving the loop cancels the source. */
export class Reader {
  /** Whether the stream has ended with the catalog's sentinel. */
  sawSentinel = false;
  private readonly framing: ServerFraming | null;
  private readonly maxBytes: number;
  private readonly onError: ReaderOptions["onError"];
  private readonly events: AsyncIterableIterator<Event>;

  constructor(source: Source, { format, onError, maxBytes = MAX_EVENT_BYTES }: ReaderOptions = {}) {
    if (!(maxBytes >= 1)) throw new RangeError("maxBytes must be at least 1");
    this.framing = framingFor(format);
    this.maxBytes = Math.floor(maxBytes);
    this.onError = onError;
    const splitter = new FrameSplitter(this.framing ? format : "jsonl", this.maxBytes);
    this.events = this.read(batchesOf(source, splitter));
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Event> {
    return this.events;
  }

  private async *read(batches: AsyncIterable<Iterable<RawEvent>>): AsyncIterableIterator<Event> {
    for await (const frames of batches) {
      for (const frame of frames) {
        const event = this.eventOf(frame);
        if (this.sawSentinel) return;
        if (event !== undefined) yield event;
      }
    }
  }

  private eventOf(frame: RawEvent): Event | undefined {
    try {
      return decodeWith(checkIfAny, (each) => this.parsed(each), frame) as Event | undefined;
    } catch (cause) {
      if (!(cause instanceof DecodeError)) throw cause;
      const error = new ReadError(cause.reason, cause.pointer, frame.line);
      if (!this.onError) throw error;
      this.onError(error);
      return undefined;
    }
  }

  /** Returns `undefined` for a frame that is no event. */
  private parsed({ name, data, lacksLineEnds }: RawEvent): unknown {
    if (lacksLineEnds) {
      throw new DecodeError("the stream has no line ends: pass its chunks, not stripped lines");
    }
    if (data === null) {
      const limit = this.maxBytes.toLocaleString("en-US");
      throw new DecodeError(`the event is longer than ${limit} bytes`);
    }
    const text = textOf(data, false);
    const json = () => parse(text.includes("\ufffd") ? strictText(data) : text);
    const framing = this.framing;
    if (name === null || !framing) return json();

    const trimmed = text.trim();
    if (trimmed === (framing.sentinel ?? SENTINEL)) {
      this.sawSentinel = framing.sentinel !== null;
      return undefined;
    }
    if (isSkipped(framing, name, text)) return undefined;
    if (framing.naming !== "kind") {
      if (framing.data_form === "text") return text;
      return framing.data_form === "json" ? json() : jsonOrText(json, text);
    }

    const event = name || "message";
    const form = own(framing.data_forms, event);
    if (!form && !name) throw new DecodeError('the event has no "event:" line, and so no kind');
    if (form === "text" && !trimmed.startsWith('"')) return { event, data: text };
    return { event, data: form === "json" ? json() : jsonOrText(json, text) };
  }
}

/** Tells whether a server-sent event says nothing. One of a listed kind always does. */
export function isSkipped(framing: ServerFraming, name: string, data: string): boolean {
  if (own(framing.data_forms, name || "message")) return false;
  const text = data.trim();
  if (!data || (!text && framing.data_form === "json")) return true;
  const stated = framing.keep_alives;
  if (/^\{\s*\}$/.test(text)) return USUAL_KEEP_ALIVE.test(name) || stated.names.includes(name);
  if (text === name && USUAL_KEEP_ALIVE.test(name)) return true;
  // An object with members is an event all the same, and unnamed text may be a torn one.
  const isStated = (name !== "" && stated.names.includes(name)) || stated.data.includes(text);
  return isStated && !isObject(jsonOrText(() => parse(text), text));
}

function jsonOrText(json: () => unknown, text: string): unknown {
  try {
    return json();
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return text;
  }
}

/** Returns the catalog's framing, unless the format is JSON Lines. */
export function framingFor(format: StreamFormat | undefined): ServerFraming | null {
  const framing = protocol().envelopes[0]!.written.framing;
  if (format !== undefined && format !== "jsonl" && format !== "sse") {
    throw new RangeError('format must be "jsonl" or "sse"');
  }
  if (format === "sse" && !framing) {
    throw new RangeError('the catalog has no "framing", so its events are not server-sent');
  }
  return format === "jsonl" ? null : framing;
}

function checkIfAny(value: unknown): unknown {
  return value === undefined ? value : checkEvent(value);
}

function strictText(data: Uint8Array): string {
  try {
    return textOf(data, true);
  } catch {
    throw new DecodeError("not UTF-8");
  }
}

/** Yields the frames that each chunk completes. */
async function* batchesOf(
  source: Source,
  splitter: FrameSplitter,
): AsyncIterable<Iterable<RawEvent>> {
  let halfOfPair = ""; // A chunk of text may end inside a character too.
  for await (const chunk of chunksOf(source)) {
    if (typeof chunk === "string") {
      const text = halfOfPair + chunk;
      halfOfPair = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      yield splitter.feed(bytesOf(halfOfPair ? text.slice(0, -1) : text));
    } else if (ArrayBuffer.isView(chunk)) {
      yield splitter.feed(chunk);
    } else {
      throw new TypeError(`expected chunks of bytes or text, got ${typeof chunk}`);
    }
  }
  if (halfOfPair) yield splitter.feed(bytesOf(halfOfPair));
  yield splitter.finish();
}

function chunksOf(source: Source): AsyncIterable<Chunk> | Iterable<Chunk> {
  if (source === null) return [];
  if (typeof source === "string" || ArrayBuffer.isView(source)) return [source];
  if (typeof source === "object") {
    if ("getReader" in source) return webChunks(source);
    if (Symbol.asyncIterator in source || Symbol.iterator in source) return source;
  }
  throw new TypeError(
    "expected a stream, an iterable, bytes or text; of a response, pass its body",
  );
}

async function* webChunks(stream: WebStream): AsyncIterable<Chunk> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value!;
  } finally {
    // It is not awaited: one branch of a `tee` would wait for the other. If it fails, so did `read`.
    reader.cancel().catch(() => {});
    reader.releaseLock();
  }
}
