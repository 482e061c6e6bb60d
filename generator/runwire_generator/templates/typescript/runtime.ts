/** Any JSON value. An integer that a `number` would round is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

/** An RFC 3339 time. It stays text, so it keeps its nanoseconds. */
export type Timestamp = string;

declare enum UnlistedTag {
  Any = "",
}

/**
 * A kind or tag that the catalog does not list. It is a plain string at run time. Its own type
 * keeps it out of every `case`, which is what lets a `switch` narrow.
 */
export type Unlisted = UnlistedTag;

/** A payload that departs from the convention for its kind. */
export class Raw {
  readonly json: Json;

  constructor(json: Json) {
    this.json = json;
  }

  toJSON(): Json {
    return this.json;
  }
}

export class DecodeError extends Error {
  readonly reason: string;
  readonly pointer: string;

  constructor(reason: string, pointer = "") {
    super(pointer ? `${pointer}: ${reason}` : reason);
    this.name = "DecodeError";
    this.reason = reason;
    this.pointer = pointer;
  }
}

const MAYBE_LARGE = /\d{16}|\d[eE]\+?\d{3}/;
const QUOTE_OR_NUMBER = /"|-?\d[\d.eE+-]*/g;

/** Starts the strings that stand in for big integers. No input can guess it. */
const STAND_IN = `bigint${Math.random().toFixed(16).slice(2)}:`;
const STAND_INS = new RegExp(`"${STAND_IN}([\\d.e+-]+)"`, "g");

export function parse(line: string): unknown {
  const text = line.replace(/^\uFEFF/, "");
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The engine's message would quote the line.
    throw new DecodeError("not JSON");
  }
  if (!MAYBE_LARGE.test(text)) return value;
  const guarded = guardNumbers(text);
  if (guarded === text) return value;
  return JSON.parse(guarded, (_, member) =>
    typeof member === "string" && member.startsWith(STAND_IN)
      ? BigInt(member.slice(STAND_IN.length))
      : member,
  );
}

function guardNumbers(json: string): string {
  const tokens = new RegExp(QUOTE_OR_NUMBER);
  let guarded = "";
  let done = 0;
  for (let found = tokens.exec(json); found; found = tokens.exec(json)) {
    const token = found[0];
    if (token === '"') {
      tokens.lastIndex = endOfString(json, found.index);
      continue;
    }
    const standIn = guardNumber(token);
    if (standIn === token) continue;
    guarded += json.slice(done, found.index) + standIn;
    done = tokens.lastIndex;
  }
  return guarded + json.slice(done);
}

/** A pattern for a whole string would run out of stack on one with many escapes. */
function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); ; quote = json.indexOf('"', quote + 1)) {
    let start = quote;
    while (json[start - 1] === "\\") start--;
    if ((quote - start) % 2 === 0) return quote + 1;
  }
}

function guardNumber(token: string): string {
  if (/^-?\d+$/.test(token)) {
    return Number.isSafeInteger(Number(token)) ? token : `"${STAND_IN}${token}"`;
  }
  if (!Number.isFinite(Number(token))) throw new DecodeError("a number is too large for a double");
  return token;
}

export function stringify(value: unknown): string {
  const text = JSON.stringify(value, (_, member) => {
    if (typeof member === "bigint") return `${STAND_IN}${member}`;
    if (typeof member !== "number") return member;
    if (!Number.isFinite(member)) throw new RangeError(`${member} is not a JSON number`);
    // Written out in digits, a large double would pass for an exact integer.
    const isLarge = Math.abs(member) > Number.MAX_SAFE_INTEGER;
    return isLarge ? `${STAND_IN}${member.toExponential()}` : member;
  });
  return text.replace(STAND_INS, "$1");
}

/** Returns the value as its type has it, or throws. `undefined` stands for a missing member. */
export type Check = (value: unknown) => unknown;
type Checks = { [name: string]: Check };
type Members = { [name: string]: unknown };

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" || Number.isInteger(value) ? "integer" : typeof value;
}

function refuse(expected: string, value: unknown): never {
  if (value === undefined) throw new DecodeError("a required field is missing");
  throw new DecodeError(`expected ${expected}, got ${typeOf(value)}`);
}

function own<T>(members: { [name: string]: T }, name: string): T | undefined {
  return Object.prototype.hasOwnProperty.call(members, name) ? members[name] : undefined;
}

function inside(step: string | number, check: Check, value: unknown): unknown {
  try {
    return check(value);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const token = String(step).replace(/~/g, "~0").replace(/\//g, "~1");
    throw new DecodeError(error.reason, `/${token}${error.pointer}`);
  }
}

function ofType(expected: string): Check {
  return (value) => (typeOf(value) === expected ? value : refuse(expected, value));
}

function asObject(value: unknown): Members {
  return typeOf(value) === "object" ? (value as Members) : refuse("object", value);
}

function refuseInexact(): never {
  throw new DecodeError("an integer is too large for a number to hold exactly");
}

export const string = ofType("string");
export const boolean = ofType("boolean");
export const nothing = ofType("null");
export const anything: Check = (value) => (value === undefined ? refuse("a value", value) : value);

export const integer: Check = (value) => {
  if (Number.isSafeInteger(value)) return value;
  return typeOf(value) === "integer" ? refuseInexact() : refuse("integer", value);
};

export const number: Check = (value) => {
  if (typeof value === "number") return value;
  return typeof value === "bigint" ? refuseInexact() : refuse("number", value);
};

export function constant(expected: string): Check {
  return (value) => (value === expected ? value : refuse(JSON.stringify(expected), value));
}

export function optional(check: Check): Check {
  return (value) => (value === undefined ? value : check(value));
}

export function nullable(check: Check): Check {
  return (value) => (value === null ? value : check(value));
}

export function customary(check: Check): Check {
  return (value) => {
    try {
      return check(value);
    } catch (error) {
      if (value === undefined || !(error instanceof DecodeError)) throw error;
      return new Raw(value as Json);
    }
  };
}

export function list(check: Check): Check {
  return (value) => {
    if (!Array.isArray(value)) return refuse("array", value);
    value.forEach((item, index) => inside(index, check, item));
    return value;
  };
}

export function map(check: Check): Check {
  return (value) => {
    for (const [key, member] of Object.entries(asObject(value))) inside(key, check, member);
    return value;
  };
}

export function object(fields: Checks): Check {
  const entries = Object.entries(fields);
  return (value) => {
    const members = asObject(value);
    for (const [name, check] of entries) {
      const checked = inside(name, check, own(members, name));
      if (checked instanceof Raw) members[name] = checked;
    }
    return value;
  };
}

export function extending(base: Check, fields: Checks): Check {
  const check = object(fields);
  return (value) => check(base(value));
}

export function either(options: Checks): Check {
  return (value) => {
    const type = typeOf(value);
    const check = options[type] ?? (type === "integer" ? options["number"] : undefined);
    return check ? check(value) : refuse(Object.keys(options).join(" or "), value);
  };
}

export function tagged(tag: string, unlisted: Check, variants: Checks): Check {
  return (value) => {
    const name = own(asObject(value), tag);
    return ((typeof name === "string" && own(variants, name)) || unlisted)(value);
  };
}

export function envelopes(all: { kind: string; required: string[]; check: Check }[]): Check {
  return (value) => {
    const has = (name: string) => own(asObject(value), name) !== undefined;
    const found = all.find((each) => each.required.every(has)) ?? all.find((each) => has(each.kind));
    return (found ?? all[0]!).check(value);
  };
}
