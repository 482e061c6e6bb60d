// Reads and compares the values in decoded events.

import { type Members, isObject, own } from "../is.js";
import { MISFITS, Raw, endOfString, plain, setAside, stringify } from "../runtime.js";
import type { FieldRef, KeyField, Scalar, Steps } from "./tables.js";

/** An event, and then the item at hand of each array that a selector goes through. */
export type Subject = unknown[];

/** Of a string that is remembered as it is. A longer one is remembered by its digest. */
const MAX_KEPT_LENGTH = 256;
const LEAST_DIGEST = BigInt(2 ** 128);

/** Reads a member as it was on the wire, wherever decoding has put it. */
export function memberOf(value: unknown, name: string): unknown {
  if (typeof value !== "object" || value === null) return undefined;
  const found = (value as Members)[name];
  // Most are texts or absent. This much is short enough for an engine to inline.
  if (typeof found === "string" && name !== "json") return found; // `Raw` has a `json`.
  return found === undefined && !setAside.hasAny ? found : unusualMember(value, name);
}

function unusualMember(value: object, name: string): unknown {
  if (value instanceof Raw) return memberOf(value.json, name);
  if (Array.isArray(value) && name === "length") return undefined;
  const found = own(value as Members, name);
  if (found === undefined) return memberOf((value as { [MISFITS]?: Members })[MISFITS], name);
  return found instanceof Raw ? found.json : found;
}

/** Returns null for a field that is absent or null. */
export function fieldAt(value: unknown, steps: Steps): unknown {
  if (steps.length === 1) return memberOf(value, steps[0]!) ?? null;
  return steps.reduce(memberOf, value instanceof Raw ? value.json : value) ?? null;
}

export function readField(field: FieldRef, subject: Subject): unknown {
  return fieldAt(subject[field.arrays.length], field.path);
}

export function readFirst(all: FieldRef[], fields: number[], subject: Subject): unknown {
  for (let at = 0; at < fields.length; at++) {
    const value = readField(all[fields[at]!]!, subject);
    if (value !== null) return value;
  }
  return null;
}

/**
 * Returns one value for all the parts of a key, or `undefined` if a part that it needs is absent or
 * is no scalar. Most keys have one part, which then stands for itself.
 */
export function readKey(all: FieldRef[], key: KeyField[], subject: Subject): Scalar | undefined {
  if (key.length === 0) return null;
  let joined = "";
  for (let at = 0; at < key.length; at++) {
    const value = readField(all[key[at]!.field]!, subject);
    if (value === null ? !key[at]!.is_optional : typeof value === "object") return undefined;
    const part = comparable(value);
    if (key.length === 1) return part;
    joined += typeof part === "string" ? `${part.length}:${part}` : `${part},`;
  }
  return joined;
}

/** Returns a small stand-in for a JSON value, which is the same for equal values. */
export function comparable(value: unknown): Scalar {
  if (typeof value === "string") {
    return value.length > MAX_KEPT_LENGTH ? digest(`"${value}`) : value;
  }
  if (typeof value === "object" && value !== null) return digest(stringify(sorted(plain(value))));
  const isLarge = Number.isInteger(value) && !Number.isSafeInteger(value);
  if (typeof value !== "bigint" && !isLarge) return value as Scalar;
  const integer = BigInt(value as number | bigint);
  if (Number.isSafeInteger(Number(integer))) return Number(integer);
  return -LEAST_DIGEST < integer && integer < LEAST_DIGEST ? integer : digest(String(integer));
}

export function isDigest(value: Scalar): boolean {
  return typeof value === "bigint" && value >= LEAST_DIGEST;
}

/** 128 bits beneath a leading 1. Not cryptographic, as browsers have only async ones of those. */
function digest(text: string): bigint {
  let result = BigInt(1);
  for (const factor of [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f]) {
    let hash = factor ^ text.length;
    for (let at = 0; at < text.length; at++) {
      hash = Math.imul(hash ^ text.charCodeAt(at), factor);
      hash ^= hash >>> 15;
    }
    result = (result << BigInt(32)) | BigInt(hash >>> 0);
  }
  return result;
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((name) => [name, sorted(value[name])]),
  );
}

export function isAmong(value: unknown, values: Scalar[]): boolean {
  if (values.includes(value as Scalar)) return true;
  const isNumeric = typeof value === "number" || typeof value === "bigint";
  return isNumeric && values.map(comparable).includes(comparable(value));
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Tells whether more text could make this one JSON value, by trying the shortest such. */
export function beginsJson(text: string): boolean {
  if (isJson(text)) return true;
  const tokens = /[a-z]+|\S/g;
  const closing: string[] = [];
  let last = "";
  for (let found = tokens.exec(text); found; found = tokens.exec(text)) {
    last = found[0];
    if (last === '"') tokens.lastIndex = endOfString(text, found.index) || text.length;
    else if (last === "{" || last === "[") closing.push(last === "{" ? "}" : "]");
    else if (last === "}" || last === "]") closing.pop();
  }
  // The last token may need: the rest of a string or an escape, a digit, or the rest of a word.
  const words = ["true", "false", "null"].filter((word) => word.startsWith(last));
  const ends = last === '"' ? ['0000"', 'n"'] : ["0", ...words.map((w) => w.slice(last.length))];
  // Then an object may lack a value, or a whole member after its comma.
  const fillers = ["", ":0", "0", '"":0'];
  const tail = closing.reverse().join("");
  return ["", ...ends].some((end) => fillers.some((filler) => isJson(text + end + filler + tail)));
}
