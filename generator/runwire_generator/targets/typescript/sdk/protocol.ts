// Joins the description of a catalog to its generated types.

import { DESCRIPTION, type Results, type Types } from "../catalog.js";
import { checkEvent, checks, envelopeIndex } from "../checks.js";
import { type Check, own, tagName, variantName } from "../is.js";
import { OrderTables, type Scalar, type Steps, type WrittenTables } from "../order/tables.js";
import { fieldAt, memberOf } from "../order/values.js";
import { DecodeError, Fault, parse, plain, stringify } from "../runtime.js";
import type { Event } from "../types.js";

type Table<T> = { [name: string]: T };

/** How an event's kind is found: by `tag` and `splits`, else `keys`, else `by_type`. */
export interface KindRules {
  tag: Steps | null;
  /** By the value of the tag, the field whose text follows it after a slash. */
  splits: Table<Steps>;
  /** The first member that is there counts, even if null. */
  keys: [member: string, kind: string][];
  by_type: Table<string | null>;
  /** By kind, the fields that a writer fills in. */
  tags: Table<[Steps, Scalar][]>;
}

export interface SequenceRule {
  field: Steps;
  pointer: string;
  /** Those that are numbered. Empty for all events. */
  kinds: string[];
  first: number;
  may_restart: boolean;
  gap_level: number;
  order_level: number;
}

export interface ServerFraming {
  naming: "any" | "optional" | "required" | "kind";
  sentinel: string | null;
  sentinel_name: string | null;
  /** The framing's `keepalive`. An empty name is for an event that has none. */
  keep_alives: { names: string[]; data: string[] };
  /** Unless the name is the kind, what the data of every event is. */
  data_form: "json" | "text" | "either";
  /** Where the name is the kind, what the data is, by name. */
  data_forms: Table<"json" | "text" | "either">;
}

export interface EnvelopeDescription {
  kinds: KindRules;
  run: Steps | null;
  /** A run with an id needs an end, even if none of its events has begun it. */
  ids_prove_runs: boolean;
  sequence: SequenceRule | null;
  counters: { field: Steps; pointer: string; level: number; is_sequence: boolean }[];
  order: WrittenTables;
  framing: ServerFraming | null;
}

interface SdkDescription {
  /** The main one is first. */
  envelopes: EnvelopeDescription[];
  case_types: Table<string>;
  result_types: Table<string>;
}

/** An envelope, with what its verifiers, readers and writers share. */
export class EnvelopeRules {
  readonly written: EnvelopeDescription;
  private readonly splits: Map<string, Steps>;
  private readonly hasKindsByType: boolean;
  private readonly loaded: (OrderTables | undefined)[] = [];

  constructor(written: EnvelopeDescription) {
    this.written = written;
    this.splits = new Map(Object.entries(written.kinds.splits));
    this.hasKindsByType = Object.values(written.kinds.by_type).some((kind) => kind !== null);
  }

  tables(oneWay: boolean): OrderTables {
    return (this.loaded[Number(oneWay)] ??= new OrderTables(this.written.order, oneWay));
  }

  statedTag(event: unknown): string | undefined {
    const tag = this.written.kinds.tag;
    return tag ? tagName(fieldAt(event, tag)) : undefined;
  }

  kindOf(event: unknown): string | undefined {
    const head = this.statedTag(event);
    if (head !== undefined) {
      const split = this.splits.size > 0 ? this.splits.get(head) : undefined;
      const tail = split && fieldAt(event, split);
      return typeof tail === "string" ? `${head}/${tail}` : head;
    }
    const { keys, by_type } = this.written.kinds;
    if (keys.length > 0) return keys.find(([key]) => memberOf(event, key) !== undefined)?.[1];
    if (!this.hasKindsByType) return undefined;
    // An object does not show which interface it has, so it is decoded again.
    const name = variantName(checkEvent, plain(event));
    return name === undefined ? undefined : (by_type[name] ?? undefined);
  }
}

type Protocol = Omit<SdkDescription, "envelopes"> & { envelopes: EnvelopeRules[] };
let loadedProtocol: Protocol | undefined;

/** It is loaded on first use, so that a program that only decodes does not pay for it. */
export function protocol(): Protocol {
  if (!loadedProtocol) {
    const written = parse(DESCRIPTION.join("")) as SdkDescription;
    const rules = written.envelopes.map((each) => new EnvelopeRules(each));
    loadedProtocol = { ...written, envelopes: rules };
  }
  return loadedProtocol;
}

export function rulesOf(event: unknown): EnvelopeRules {
  return protocol().envelopes[envelopeIndex(event)]!;
}

/** Reads the input and checks it, with a `DecodeError` for any fault of either step. */
export function decodeWith<T>(check: Check, read: (input: T) => unknown, input: T): unknown {
  try {
    return check(read(input));
  } catch (error) {
    if (error instanceof Fault) throw new DecodeError(error.reason, error.pointer);
    throw error instanceof RangeError ? new DecodeError("the line nests too deeply") : error;
  }
}

function checkOf(type: string): Check {
  const check = own(checks, type);
  if (!check) throw new TypeError("the catalog has no type of that name");
  return check as Check;
}

/**
 * Decodes one line of a stream. Members that the types do not name stay on the
 * objects. Throws a `DecodeError`, which has the JSON pointer of the fault.
 */
export function decode(line: string): Event {
  return decodeWith(checkEvent, parse, line) as Event;
}

/** Encodes an event as one line, without a newline. */
export function encode(event: Event): string {
  return stringify(event);
}

/** Decodes JSON text as the type with a name. */
export function decodeAs<Name extends keyof Types>(type: Name, text: string): Types[Name] {
  return decodeWith(checkOf(type), parse, text) as Types[Name];
}

/** Decodes a copy of a value, parsed or decoded already, as the type with a name. */
export function fromValue<Name extends keyof Types>(type: Name, value: unknown): Types[Name] {
  return decodeWith(checkOf(type), plain, value) as Types[Name];
}

/**
 * Decodes the `result` of a JSON-RPC response as the type that its request's method has. For an
 * unlisted method it is returned as it is.
 */
export function decodeResult<Method extends string>(
  method: Method,
  result: unknown,
): Method extends keyof Results ? Results[Method] : unknown;
export function decodeResult(method: string, result: unknown): unknown {
  const type = own(protocol().result_types, method) as string | undefined;
  return type === undefined ? result : decodeWith(checkOf(type), plain, result);
}

/** Returns the kind of an event, as the catalog spells it, if it has one. */
export function kindOf(event: Event): string | undefined {
  return rulesOf(event).kindOf(event);
}

/** Says why a value does not have the type that a `match` asks for, if it does not. */
export function typeMismatch(reference: string, value: unknown): string | undefined {
  const type = own(protocol().case_types, reference) as string | undefined;
  try {
    if (type !== undefined) decodeWith(checkOf(type), plain, value);
    return undefined;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    // Its pointer is left out, as a map's keys are free text.
    return `does not decode as ${type}: ${error.reason}`;
  }
}
