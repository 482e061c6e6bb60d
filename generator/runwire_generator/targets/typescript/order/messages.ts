// Words the findings of the order rules.

import type { Scalar, StateRow } from "./tables.js";
import { isDigest } from "./values.js";

export function oneOf(words: string[]): string {
  const last = words[words.length - 1] ?? "";
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} or ${last}` : last;
}

/** Shows a comparable value of the stream, unless it could hold text. */
export function shown(value: Scalar): string {
  if (typeof value === "string") return "(text withheld)";
  if (isDigest(value)) return "(value withheld)";
  return value === null ? "none" : String(value).slice(0, 24);
}

/** `it` names the instance, and `event` is what the catalog calls the event, if anything. */
export function cellMessage(rule: string, it: string, row: StateRow, event?: string): string {
  const expected = oneOf(row.expected.filter((word) => word !== event));
  switch (rule) {
    case "missing-start":
      return `the run has not started: expected ${expected || "its start"} first`;
    case "already-open":
      return `${it} is already open`;
    case "reused":
      return `${it} has ended, and cannot begin again`;
    case "out-of-order":
      return `${it} cannot have ${event || "this event"} here${expected && `: expected ${expected}`}`;
  }
  if (row.has_ended) return `${it} has ended`;
  return `${it} is not open${expected && `: expected ${expected} first`}`;
}
