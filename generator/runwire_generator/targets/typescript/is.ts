import { Fault, type FaultCode, type Json, MISFITS, Raw, setAside } from "./runtime.js";

/**
 * Returns the value as its type has it, or throws. `undefined` stands for a missing member. A check
 * never changes what it is given, since another variant may be tried on the same value.
 */
export type Check = (value: unknown) => unknown;
type Checks = { [name: string]: Check };
export type Members = { [name: string]: unknown };
/** An interface, with the members that it lists. A map has no name, and lists none. */
type Shape = { name: string | undefined; members: Set<string> };
type Outcome = { doubts: number; unlisted: number; result: unknown; shape: Shape | undefined };

/** Counts what was kept although a closed list or object does not allow it. */
let doubts = 0;
/** During a choice, counts the members that no field took. Maps and plain JSON have no fields. */
let unlisted = 0;
/** That of the latest object to pass, which after a check is the outermost. */
let latestShape: Shape | undefined;
let choices = 0;
let openChoices = 0;
/** The choices both inside and around others. Trying them again would take exponential time. */
let outcomes: Map<Check, Map<unknown, Outcome>> | undefined;
/** During a choice, how many members each object or array has at every depth. */
let memberCounts: Map<object, number> | undefined;
const MISFIT = Symbol();
/** Ranks variants that fail equally deep. A wrong constant shows that another one was meant. */
const RANKS = { "wrong-constant": 0, "missing-field": 1, other: 2 };

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" || Number.isInteger(value) ? "integer" : typeof value;
}

function refuse(expected: string, value: unknown, code: FaultCode = "other"): never {
  if (value === undefined) throw new Fault("a required field is missing", "missing-field");
  throw new Fault(`expected ${expected}, got ${typeOf(value)}`, code);
}

export function own(members: Members, name: string): unknown {
  return Object.prototype.hasOwnProperty.call(members, name) ? members[name] : undefined;
}

/** Puts a step in front of the pointer of a fault. */
function inside(step: string | number, error: unknown): unknown {
  if (!(error instanceof Fault)) return error;
  const token = String(step).replace(/~/g, "~0").replace(/\//g, "~1");
  return new Fault(error.reason, error.code, `/${token}${error.pointer}`);
}

export function isObject(value: unknown): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function refuseInexact(): never {
  throw new Fault("an integer is too large for a number to hold exactly");
}

function countMembers(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let count = memberCounts?.get(value);
  if (count === undefined) {
    const parts = Object.values(value);
    count = Array.isArray(value) ? 0 : parts.length;
    for (const part of parts) count += countMembers(part);
    (memberCounts ??= new Map()).set(value, count);
  }
  return count;
}

/** Keeps a value that gets no type, so that no member inside it is listed. */
function keepRaw(value: unknown): Json {
  if (openChoices > 0) unlisted += countMembers(value);
  return value as Json;
}

export const string: Check = (v) => (typeof v === "string" ? v : refuse("string", v));
export const boolean: Check = (v) => (typeof v === "boolean" ? v : refuse("boolean", v));
export const nothing: Check = (v) => (v === null ? v : refuse("null", v));
export const anything: Check = (v) => (v === undefined ? refuse("a value", v) : keepRaw(v));
export const forbidden: Check = doubted(anything);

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
  return (v) => (v === expected ? v : refuse(JSON.stringify(expected), v, "wrong-constant"));
}

export function doubted(check: Check): Check {
  return (value) => {
    doubts++;
    return check(value);
  };
}

export function listed(check: Check, values: unknown[]): Check {
  const known = new Set(values);
  const other = doubted(check);
  return (value) => (known.has(value) ? value : other(value));
}

export function nullable(check: Check): Check {
  return (value) => (value === null ? value : check(value));
}

/** Checks a value that is valid whether or not it fits. */
function attempt(check: Check, value: unknown): unknown {
  const doubtsBefore = doubts;
  const unlistedBefore = unlisted;
  try {
    return check(value);
  } catch (error) {
    if (value === undefined || !(error instanceof Fault)) throw error;
    unlisted = unlistedBefore;
    return MISFIT;
  } finally {
    doubts = doubtsBefore;
  }
}

export function lenient(check: Check): Check {
  return (value) => {
    const checked = attempt(check, value);
    if (checked === MISFIT && openChoices > 0) unlisted += 1 + countMembers(value);
    return checked;
  };
}

export function customary(check: Check): Check {
  return (value) => {
    const checked = attempt(check, value);
    return checked === MISFIT ? new Raw(keepRaw(value)) : checked;
  };
}

export function loose(type: string, check: Check): Check {
  return (value) =>
    value === undefined || typeOf(value) === type ? check(value) : new Raw(keepRaw(value));
}

export function list(check: Check): Check {
  return tuple([], 0, check);
}

export function tuple(checks: Check[], least: number, rest?: Check): Check {
  return (value) => {
    if (!Array.isArray(value)) return refuse("array", value);
    if (value.length < least || (!rest && value.length > checks.length)) {
      const bound = value.length < least ? `least ${least}` : `most ${checks.length}`;
      throw new Fault(`expected at ${bound} items, got ${value.length}`);
    }
    let items: unknown[] = value;
    let index = 0;
    try {
      for (; index < value.length; index++) {
        const checked = (index < checks.length ? checks[index]! : rest!)(value[index]);
        if (checked === value[index]) continue;
        if (items === value) items = [...value];
        items[index] = checked;
      }
    } catch (error) {
      throw inside(index, error);
    }
    return items;
  };
}

export function map(check: Check): Check {
  return object(undefined, [], () => {}, check);
}

/** Checks the members of one object, and notes those that its type has in another form. */
class Walk {
  step = "";
  changes: [string, unknown][] | undefined = undefined;

  required(name: string, member: unknown, check: Check): void {
    this.step = name;
    const checked = check(member);
    if (checked !== member) this.change(checked);
  }

  optional(name: string, member: unknown, check: Check): void {
    if (member !== undefined) this.required(name, member, check);
  }

  private change(checked: unknown): void {
    (this.changes ??= []).push([this.step, checked]);
  }
}

/**
 * `fields` reads each member by a literal name. Engines make that many times faster than a loop
 * over a table of names. `rest` is for the members that are not among `names`.
 */
export function object(
  name: string | undefined,
  names: string[],
  fields: (members: Members, walk: Walk) => void,
  rest?: Check,
): Check {
  const shape = { name, members: new Set(names) };
  return (value) => {
    if (!isObject(value)) return refuse("object", value);
    const walk = new Walk();
    try {
      fields(value, walk);
      if (rest || openChoices > 0) {
        for (const key of Object.keys(value)) {
          if (shape.members.has(key)) continue;
          unlisted++;
          if (rest) walk.required(key, value[key], rest);
          else keepRaw(value[key]);
        }
      }
    } catch (error) {
      throw inside(walk.step, error);
    }
    latestShape = shape;
    return walk.changes ? changed(value, walk.changes) : value;
  };
}

function changed(members: Members, changes: [string, unknown][]): Members {
  const copy = { ...members, ...Object.fromEntries(changes) };
  const misfits = changes.filter(([, checked]) => checked === MISFIT).map(([name]) => name);
  if (!misfits.length) return copy;
  setAside.hasAny = true;
  for (const name of misfits) delete copy[name];
  return { ...copy, [MISFITS]: Object.fromEntries(misfits.map((name) => [name, members[name]])) };
}

/** Returns the name of the interface that a check takes an object for, if it takes it. */
export function variantName(check: Check, value: unknown): string | undefined {
  return isObject(value) && attempt(check, value) !== MISFIT ? latestShape?.name : undefined;
}

/**
 * Takes the variant with the fewest doubts: among those, the one that lists most of the members
 * present at every depth, and then the first.
 */
export function firstFit(...checks: Check[]): Check {
  const choose: Check = (value) => {
    const [doubtsBefore, unlistedBefore, number] = [doubts, unlisted, ++choices];
    openChoices++;
    try {
      const outcome = outcomes?.get(choose)?.get(value) ?? best(checks, value);
      if (openChoices > 1 && choices !== number) {
        outcomes ??= new Map();
        outcomes.set(choose, (outcomes.get(choose) ?? new Map()).set(value, outcome));
      }
      doubts = doubtsBefore + outcome.doubts;
      unlisted = unlistedBefore + outcome.unlisted;
      latestShape = outcome.shape;
      if (outcome.result instanceof Fault) throw outcome.result;
      return outcome.result;
    } finally {
      if (--openChoices === 0) outcomes = memberCounts = undefined;
    }
  };
  return checks.length === 1 ? checks[0]! : choose;
}

function best(checks: Check[], value: unknown): Outcome {
  let fit: Outcome | undefined;
  let deepest: Fault | undefined;
  for (const check of checks) {
    doubts = unlisted = 0;
    latestShape = undefined;
    try {
      const result = check(value);
      if (!fit || doubts < fit.doubts || (doubts === fit.doubts && unlisted < fit.unlisted)) {
        fit = { doubts, unlisted, result, shape: latestShape };
      }
      if (doubts === 0 && unlisted === 0) break;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (!deepest || progress(error) > progress(deepest)) deepest = error;
    }
  }
  return fit ?? { doubts: 0, unlisted: 0, result: deepest, shape: undefined };
}

/** The variant that got furthest is likeliest to be the one that was meant. */
function progress({ pointer, code }: Fault): number {
  return (RANKS.other + 1) * pointer.split("/").length + RANKS[code];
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
  // A `Map` would have to hash each tag, which takes longer than comparing it with a few others.
  const byLength: [string, Check][][] = [];
  for (const entry of Object.entries(variants)) (byLength[entry[0].length] ??= []).push(entry);
  return (value) => {
    const tag = tagAt(path, value);
    if (tag === undefined) return absent(value);
    const entries = byLength[tag.length] ?? [];
    for (let at = 0; at < entries.length; at++) {
      if (entries[at]![0] === tag) return entries[at]![1](value);
    }
    return unknown(value);
  };
}

/** Nothing that an object inherits could pass for a tag. */
function tagAt(path: string[], value: unknown): string | undefined {
  for (let at = 0; at < path.length; at++) value = isObject(value) ? value[path[at]!] : undefined;
  return tagName(value);
}

/** Returns the name that a value has as a tag, if it can be one. */
export function tagName(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return String(value);
  return typeOf(value) === "integer" ? String(BigInt(value as number | bigint)) : undefined;
}

export type Envelope = { kind: string; fits: (members: Members) => boolean; check: Check };

/** Returns the index of the first that fits, or else of the first whose kind is there. */
export function envelopeAmong(all: Envelope[], value: unknown): number {
  if (!isObject(value)) return 0;
  const fitting = all.findIndex((each) => each.fits(value));
  if (fitting >= 0) return fitting;
  return Math.max(
    0,
    all.findIndex((each) => own(value, each.kind) !== undefined),
  );
}

export function envelopes(all: Envelope[]): Check {
  return (v) => (isObject(v) ? all[envelopeAmong(all, v)]!.check(v) : refuse("object", v));
}
