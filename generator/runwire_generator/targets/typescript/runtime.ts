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

/** Until a value has gone into a `Raw` or among `MISFITS`, nobody need look for one there. */
export const setAside: { hasAny: boolean } = { hasAny: false };

/** A valid value that does not have the usual type, such as a payload that breaks its convention. */
export class Raw {
  readonly json: Json;

  constructor(json: Json) {
    this.json = json;
    setAside.hasAny = true;
  }

  toJSON(): Json {
    return this.json;
  }
}

/** Holds the members that have their declared type only under a condition, and here have another. */
export const MISFITS: unique symbol = Symbol("misfits");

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

export type FaultCode = "wrong-constant" | "missing-field" | "other";

/** A `DecodeError` on its way out. An `Error` would record a stack for each failed variant. */
export class Fault {
  readonly reason: string;
  readonly code: FaultCode;
  readonly pointer: string;

  constructor(reason: string, code: FaultCode = "other", pointer = "") {
    this.reason = reason;
    this.code = code;
    this.pointer = pointer;
  }
}

// These start at a digit and spell out their repeats, which lets V8 skip through prose. What must
// stand around the digits rules out most ids.
const MANY_DIGITS = "\\d".repeat(15) + /(?![^\s,\]}.eE])(?<=(?:^|[\s:,[])-?\d+)/.source;
const LONG_EXPONENT = /[eE]\+?\d\d\d+(?![^\s,\]}])/.source;
/** A number with 16 digits before its point, or 3 in its exponent. */
const MAYBE_LARGE = new RegExp(`\\d(?:${MANY_DIGITS}|${LONG_EXPONENT})`);
const QUOTE_OR_NUMBER = /"|-?\d[\d.eE+-]*/g;

/** Starts the strings that stand in for big integers. No input can guess it. */
const STAND_IN = `bigint${Math.random().toFixed(16).slice(2)}:`;
const STAND_INS = new RegExp(`"${STAND_IN}([\\d.e+-]+)"`, "g");

export function parse(line: string): unknown {
  const text = line.charCodeAt(0) === 0xfeff ? line.slice(1) : line;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The engine's message would quote the line.
    throw new DecodeError("not JSON");
  }
  if (showsNoLargeNumber(value, text.length) || !MAYBE_LARGE.test(text)) return value;
  const guarded = guardNumbers(text);
  if (guarded === text) return value;
  return JSON.parse(guarded, (_, member) =>
    typeof member === "string" && member.startsWith(STAND_IN)
      ? BigInt(member.slice(STAND_IN.length))
      : member,
  );
}

/**
 * Tells that a flat object has no large number, which is quicker than searching its text. A member
 * that a later one replaced could have had one, so the rest must leave no room for such a member.
 */
function showsNoLargeNumber(value: unknown, textLength: number): boolean {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  let room = textLength - "{".length;
  for (const name in value) {
    const member = (value as { [name: string]: unknown })[name];
    room -= name.length + '"":,'.length;
    if (typeof member === "string") room -= member.length + '""'.length;
    else if (Number.isSafeInteger(member)) room -= significantDigits(member as number);
    else if (typeof member === "boolean" || member === null) room -= "true".length;
    else return false;
  }
  return room < '"":1e309,'.length;
}

/** No way to write an integer is shorter. */
function significantDigits(integer: number): number {
  let rest = Math.abs(integer);
  while (rest > 0 && rest % 10 === 0) rest /= 10;
  let digits = 1;
  for (let power = 10; power <= rest; power *= 10) digits++;
  return digits;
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

/** Returns 0 if it has no end. A pattern would run out of stack on a string with many escapes. */
export function endOfString(json: string, opening: number): number {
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

/** Tells itself apart from the `RangeError` of a full stack. */
class NotFinite extends RangeError {}

export function stringify(value: unknown): string {
  const text = JSON.stringify(value, (_, member) => {
    if (typeof member === "bigint") return `${STAND_IN}${member}`;
    if (member?.[MISFITS]) return { ...member[MISFITS], ...member };
    if (typeof member !== "number") return member;
    if (!Number.isFinite(member)) throw new NotFinite(`${member} is not a JSON number`);
    // Written out in digits, a large double would pass for an exact integer.
    const isLarge = Math.abs(member) > Number.MAX_SAFE_INTEGER;
    return isLarge ? `${STAND_IN}${member.toExponential()}` : member;
  });
  return text.replace(STAND_INS, "$1");
}

/** Returns a copy of a value, decoded or not, as `parse` would give it. */
export function plain(value: unknown): unknown {
  try {
    // In a list, what JSON has no form for is null.
    return value === undefined ? value : (parse(stringify([value])) as unknown[])[0];
  } catch (error) {
    throw error instanceof NotFinite ? new DecodeError(error.message) : error;
  }
}
