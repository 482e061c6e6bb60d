import { DecodeError, type Json, MISFITS, Raw } from "./runtime.js";

/**
 * Returns the value as its type has it, or throws. `undefined` stands for a missing member. A check
 * never changes what it is given, since another variant may be tried on the same value.
 */
export type Check = (value: unknown) => unknown;
type Checks = { [name: string]: Check };
type Members = { [name: string]: unknown };
type Outcome = { doubts: number; result: unknown };

/** Counts what was kept although a closed list or object does not allow it. */
let doubts = 0;
/** The choices made while an outer one is open. Trying them again would take exponential time. */
let outcomes: Map<Check, Map<unknown, Outcome>> | undefined;
const MISFIT = Symbol();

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

export const string: Check = ofType("string");
export const boolean: Check = ofType("boolean");
export const nothing: Check = ofType("null");
export const anything: Check = (value) => (value === undefined ? refuse("a value", value) : value);
export const unlisted: Check = doubted(anything);

export const integer: Check = (value) => {
  if (Number.isSafeInteger(value)) return value;
  return typeOf(value) === "integer" ? refuseInexact() : refuse("integer", value);
};

export const number: Check = (value) => {
  if (typeof value === "number") return value;
  if (typeof value !== "bigint") return refuse("number", value);
  const double = Number(value);
  return Number.isFinite(double) && BigInt(double) === value ? double : refuseInexact();
};

export function constant(expected: string): Check {
  return (value) => (value === expected ? value : refuse(JSON.stringify(expected), value));
}

export function doubted(check: Check): Check {
  return (value) => {
    doubts++;
    return check(value);
  };
}

export function listed(check: Check, values: unknown[]): Check {
  const known = new Set(values);
  return (value) => (known.has(value) ? value : doubted(check)(value));
}

export function optional(check: Check): Check {
  return (value) => (value === undefined ? value : check(value));
}

export function nullable(check: Check): Check {
  return (value) => (value === null ? value : check(value));
}

/** Checks a value that is valid whether or not it fits. */
function attempt(check: Check, value: unknown): unknown {
  const before = doubts;
  try {
    return check(value);
  } catch (error) {
    if (value === undefined || !(error instanceof DecodeError)) throw error;
    return MISFIT;
  } finally {
    doubts = before;
  }
}

export function lenient(check: Check): Check {
  return optional((value) => attempt(check, value));
}

export function customary(check: Check): Check {
  return (value) => {
    const checked = attempt(check, value);
    return checked === MISFIT ? new Raw(value as Json) : checked;
  };
}

export function loose(type: string, check: Check): Check {
  return (value) =>
    value === undefined || typeOf(value) === type ? check(value) : new Raw(value as Json);
}

export function list(check: Check): Check {
  return tuple([], 0, check);
}

export function tuple(checks: Check[], least: number, rest?: Check): Check {
  return (value) => {
    if (!Array.isArray(value)) return refuse("array", value);
    if (value.length < least || (!rest && value.length > checks.length)) {
      const bound = value.length < least ? `least ${least}` : `most ${checks.length}`;
      throw new DecodeError(`expected at ${bound} items, got ${value.length}`);
    }
    let items: unknown[] = value;
    for (let index = 0; index < value.length; index++) {
      const checked = inside(index, checks[index] ?? rest!, value[index]);
      if (checked === value[index]) continue;
      if (items === value) items = [...value];
      items[index] = checked;
    }
    return items;
  };
}

export function map(check: Check): Check {
  return object({}, check);
}

export function object(fields: Checks, rest?: Check): Check {
  const entries = Object.entries(fields);
  return (value) => {
    const members = asObject(value);
    let changes: [string, unknown][] | undefined;
    for (const [name, check] of entries) {
      const member = own(members, name);
      const checked = inside(name, check, member);
      if (checked !== member) (changes ??= []).push([name, checked]);
    }
    for (const name of rest ? Object.keys(members) : []) {
      const checked = own(fields, name) ? members[name] : inside(name, rest!, members[name]);
      if (checked !== members[name]) (changes ??= []).push([name, checked]);
    }
    return changes ? changed(members, changes) : value;
  };
}

function changed(members: Members, changes: [string, unknown][]): Members {
  const copy = { ...members, ...Object.fromEntries(changes) };
  const misfits = changes.filter(([, checked]) => checked === MISFIT).map(([name]) => name);
  if (!misfits.length) return copy;
  for (const name of misfits) delete copy[name];
  return { ...copy, [MISFITS]: Object.fromEntries(misfits.map((name) => [name, members[name]])) };
}

/** Takes the first that fits without a doubt, or else the one with the fewest. */
export function firstFit(...checks: Check[]): Check {
  const choose: Check = (value) => {
    const [before, outer] = [doubts, outcomes];
    outcomes ??= new Map();
    try {
      const known = outcomes.get(choose) ?? new Map<unknown, Outcome>();
      outcomes.set(choose, known);
      const outcome = known.get(value) ?? best(checks, value);
      known.set(value, outcome);
      doubts = before + outcome.doubts;
      if (outcome.result instanceof DecodeError) throw outcome.result;
      return outcome.result;
    } finally {
      outcomes = outer;
    }
  };
  return checks.length === 1 ? checks[0]! : choose;
}

function best(checks: Check[], value: unknown): Outcome {
  let fit: Outcome | undefined;
  let deepest: DecodeError | undefined;
  for (const check of checks) {
    doubts = 0;
    try {
      const result = check(value);
      if (!fit || doubts < fit.doubts) fit = { doubts, result };
      if (!doubts) break;
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      if (!deepest || progress(error) > progress(deepest)) deepest = error;
    }
  }
  return fit ?? { doubts: 0, result: deepest };
}

/** The variant that got furthest is likeliest to be the one that was meant. */
function progress({ pointer, reason }: DecodeError): number {
  const stage = reason.startsWith('expected "') ? 0 : reason.endsWith("missing") ? 1 : 2;
  return 3 * pointer.split("/").length + stage;
}

export function either(options: [type: string, check: Check][]): Check {
  const checksOf = (type: string) => options.filter(([t]) => t === type).map(([, check]) => check);
  const byType = new Map(options.map(([type]) => [type, firstFit(...checksOf(type))]));
  return (value) => {
    const type = typeOf(value);
    const check = byType.get(type) ?? (type === "integer" ? byType.get("number") : undefined);
    return check ? check(value) : refuse([...byType.keys()].join(" or "), value);
  };
}

export function tagged(path: string[], absent: Check, unknown: Check, variants: Checks): Check {
  return (value) => {
    let tag = value;
    for (const step of path) tag = typeOf(tag) === "object" ? own(tag as Members, step) : undefined;
    const isTag = ["string", "integer", "boolean"].includes(typeOf(tag));
    return (isTag ? (own(variants, String(tag)) ?? unknown) : absent)(value);
  };
}

export function envelopes(all: { kind: string; required: string[]; check: Check }[]): Check {
  return (value) => {
    const has = (name: string) => own(asObject(value), name) !== undefined;
    const found = all.find((each) => each.required.every(has)) ?? all.find((each) => has(each.kind));
    return (found ?? all[0]!).check(value);
  };
}
