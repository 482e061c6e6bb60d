// Frames events, and refuses those that would break the order of the stream. A verifier changes as
// it checks, so the writer has two. An event goes to the trial one first, and to the other once it
// is written. After a refusal the trial one is restored from the other, so only that costs a copy.

import type { Draft, Kind } from "../catalog.js";
import { checkEvent } from "../checks.js";
import { isObject, own } from "../is.js";
import type { Finding } from "../order/interpreter.js";
import { SENTINEL, type Scalar, type Steps } from "../order/tables.js";
import { memberOf } from "../order/values.js";
import { DecodeError, plain, stringify } from "../runtime.js";
import type { Event } from "../types.js";
import type { StreamFormat } from "./frames.js";
import { type ServerFraming, decodeWith, protocol, rulesOf } from "./protocol.js";
import { framingFor, isSkipped } from "./reader.js";
import { type VerifierOptions, WritersVerifier } from "./verifier.js";

/** An event, or the end of the stream, would break a rule. Nothing was written. */
export class OrderError extends Error {
  readonly findings: Finding[];

  constructor(findings: Finding[]) {
    super(
      findings.map((f) => `event ${f.position}: ${f.severity} ${f.rule}: ${f.message}`).join("; "),
    );
    this.name = "OrderError";
    this.findings = findings;
  }
}

/** Such as `process.stdout`, or the response of a Node server. */
type Sink = { write(text: string): unknown };

export interface WriterOptions extends VerifierOptions {
  /** By default, server-sent events if the catalog has a framing. */
  format?: StreamFormat | undefined;
  /** Takes the findings that are no reason to refuse an event. */
  onWarning?: ((finding: Finding) => void) | undefined;
}

/** Frames and numbers the events of one stream, and refuses one that would break the order. */
export class Writer {
  private readonly sink: Sink | null;
  private readonly framing: ServerFraming | null;
  private readonly onWarning: WriterOptions["onWarning"];
  private readonly trial: WritersVerifier;
  private readonly written: WritersVerifier;
  private isClosed = false;

  /** Without a sink, send the text that `write` and `close` return yourself. */
  constructor(sink: Sink | null = null, options: WriterOptions = {}) {
    if (sink !== null && typeof sink.write !== "function") {
      throw new TypeError('expected null, or an object with a method "write"');
    }
    this.sink = sink;
    this.framing = framingFor(options.format);
    this.onWarning = options.onWarning;
    this.trial = new WritersVerifier(options);
    this.written = new WritersVerifier(options);
  }

  /**
   * Writes an event with its sequence number, and returns its text. The event is not changed.
   * Throws an `OrderError` or a `DecodeError`, and then has written nothing.
   */
  write(event: Draft): string;
  /** Fills in the tag too, as the main envelope has it. */
  write(members: object, kind: Kind): string;
  write(draft: unknown, kind?: string): string {
    if (this.isClosed) throw new Error("the writer is closed");
    const event = decodeWith(checkEvent, (each) => this.completed(each, kind), draft) as Event;
    const frame = this.framing ? serverSent(this.framing, event) : `${stringify(event)}\n`;
    this.send(frame, this.trial.push(event));
    this.warn(this.written.push(event));
    return frame;
  }

  /**
   * Ends the stream with its sentinel, if it has one, and leaves the sink open. Throws an
   * `OrderError` if the stream may not end here, and the writer then stays open too.
   */
  close(): string {
    if (this.isClosed) return "";
    const sentinel = this.framing?.sentinel ?? null;
    const frame = sentinel === null ? "" : serverFrame(this.framing?.sentinel_name, sentinel);
    const findings = this.trial.end({ sentinel: sentinel !== null });
    this.send(frame, findings);
    this.isClosed = true;
    this.warn(findings);
    return frame;
  }

  /** Returns a copy of an event as JSON, with its tag and number. */
  private completed(draft: unknown, kind: string | undefined): unknown {
    const value = plain(draft);
    if (kind !== undefined) {
      const tags = own(protocol().envelopes[0]!.written.kinds.tags, kind);
      if (!tags) throw new TypeError("the catalog lists no such kind");
      for (const [steps, tag] of tags as [Steps, Scalar][]) setField(value, steps, tag);
    }
    const sequence = rulesOf(value).written.sequence;
    const number = this.written.dueNumber(value);
    if (sequence && number !== undefined) setField(value, sequence.field, number);
    return value;
  }

  private send(frame: string, findings: Finding[]): void {
    try {
      const errors = findings.filter((each) => each.severity === "error");
      if (errors.length > 0) throw new OrderError(errors);
      if (frame) this.sink?.write(frame);
    } catch (error) {
      this.trial.undo(this.written);
      throw error;
    }
  }

  private warn(findings: Finding[]): void {
    for (const finding of findings) this.onWarning?.(finding);
  }
}

/** Something on the way that is no object is left for the decoder to refuse. */
function setField(target: unknown, [step, ...rest]: Steps, leaf: Scalar): void {
  if (!isObject(target) || step === undefined) return;
  if (rest.length === 0 || own(target, step) === undefined) {
    // An assignment to `__proto__` would set the prototype.
    const value = rest.length === 0 ? leaf : {};
    Object.defineProperty(target, step, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }
  setField(target[step], rest, leaf);
}

function serverSent(framing: ServerFraming, event: Event): string {
  if (framing.data_form === "text") return serverFrame(null, bareText(String(event), framing));
  if (framing.naming === "any" || framing.naming === "optional") {
    return serverFrame(null, stringify(event));
  }
  const rules = rulesOf(event);
  const kind = rules.kindOf(event);
  // Without a tag, it goes by the member that tells its kind, such as `error`.
  const key = rules.written.kinds.keys.find(([, told]) => told === kind)?.[0];
  const name = rules.statedTag(event) ?? key ?? kind;
  if (framing.naming === "required") return serverFrame(name, stringify(event));
  const data = memberOf(event, "data") ?? null;
  const isText = own(framing.data_forms, name ?? "") === "text" && typeof data === "string";
  const isBare = isText && survivesAsText(data, framing) && !data.trim().startsWith('"');
  return serverFrame(name, isBare ? data : stringify(data));
}

/** Where all data is text, there are no quotes to fall back on. */
function bareText(text: string, framing: ServerFraming): string {
  if (!survivesAsText(text, framing) || isSkipped(framing, "", text)) {
    throw new DecodeError("a reader would not get this text back from a server-sent event");
  }
  return text;
}

function survivesAsText(text: string, framing: ServerFraming): boolean {
  return text.trim() !== (framing.sentinel ?? SENTINEL) && !text.includes("\r");
}

function serverFrame(name: string | null | undefined, data: string): string {
  if (name && /[\r\n]/.test(name)) {
    throw new RangeError('a kind with a line break cannot stand in an "event:" line');
  }
  return `${name ? `event: ${name}\n` : ""}data: ${data.replace(/\n/g, "\ndata: ")}\n\n`;
}
