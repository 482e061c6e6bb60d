// Compares later events with the opening one.

import { own } from "../is.js";
import { stringify } from "../runtime.js";
import type { Instance, Run } from "./instances.js";
import { oneOf, shown } from "./messages.js";
import type { Action, MatchCheck, OrderTables, Scalar } from "./tables.js";
import {
  type Subject,
  comparable,
  isAmong,
  isDigest,
  readField,
  readFirst,
  readKey,
} from "./values.js";

/** From a reference of `cases` and a value, to why the value breaks that schema, if it does. */
export type CaseError = (reference: string, value: unknown) => string | undefined;
export type Mismatch = { message: string; pointer: string };

/** Applies the `match` of scopes. */
export class Matcher {
  private readonly tables: OrderTables;
  private readonly caseError: CaseError;

  constructor(tables: OrderTables, caseError: CaseError) {
    this.tables = tables;
    this.caseError = caseError;
  }

  openingValues(run: Run, action: Action, subject: Subject): Scalar[] {
    return action.matches.map((match) => {
      const value = readFirst(this.tables.fields, match.opener_fields, subject);
      return value === null ? (this.inherited(run, match, subject) ?? null) : comparable(value);
    });
  }

  /** Finds the first `match` that an event breaks. */
  mismatch(run: Run, instance: Instance, action: Action, subject: Subject): Mismatch | undefined {
    const openers = instance.values ?? [];
    for (let at = 0; at < openers.length && at < action.matches.length; at++) {
      const match = action.matches[at]!;
      if (!match.is_compared) continue;
      const stated = readFirst(this.tables.fields, match.fields, subject);
      const inherited = stated === null ? this.inherited(run, match, subject) : undefined;
      if (stated === null && inherited === undefined && !match.is_always_there) continue;
      const message = match.cases
        ? this.wrongCase(match.cases, openers[at]!, inherited ?? stated)
        : this.difference(action.scope, openers[at]!, inherited ?? comparable(stated));
      if (message) return { message, pointer: this.pointer(match, subject) };
    }
    return undefined;
  }

  /** Of two open instances, takes the older if only that one matches, and puts it on top. */
  choose(run: Run, newest: Instance, older: Instance, action: Action, subject: Subject): Instance {
    const fitsNewest = !this.mismatch(run, newest, action, subject);
    if (fitsNewest || this.mismatch(run, older, action, subject)) return newest;
    run.swap(newest, older);
    return older;
  }

  private difference(scope: number, opener: Scalar, value: Scalar): string | undefined {
    if (value === opener) return undefined;
    const [it, now, before] = [this.tables.phrase(scope), shown(value), shown(opener)];
    if (now === before) return `differs from what ${it} began with`; // Both are withheld.
    return `is ${now}, but ${it} began with ${before}`;
  }

  private wrongCase(
    cases: NonNullable<MatchCheck["cases"]>,
    opener: Scalar,
    value: unknown,
  ): string | undefined {
    if (opener === null || isDigest(opener)) return undefined;
    const allowed = own(cases, String(opener)) as Scalar[] | string | undefined;
    if (typeof allowed === "string") {
      const error = this.caseError(allowed, value);
      return error && `for "${opener}": ${error}`;
    }
    if (allowed === undefined || isAmong(value, allowed)) return undefined;
    const expected = oneOf(allowed.map(stringify)) || "none";
    return `${shown(comparable(value))} does not go with "${opener}": expected ${expected}`;
  }

  /** Returns `undefined` if there is nothing to inherit. What is inherited can be null. */
  private inherited(run: Run, match: MatchCheck, subject: Subject): Scalar | undefined {
    if (match.inherited_scope === null) return undefined;
    const key = readKey(this.tables.fields, match.inherited_key, subject);
    return key === undefined ? undefined : run.find(match.inherited_scope, key)?.values?.[0];
  }

  /** Returns where the value stands or, if it is inherited, where it would. */
  private pointer(match: MatchCheck, subject: Subject): string {
    const fields = match.fields.map((index) => this.tables.fields[index]!);
    return (fields.find((each) => readField(each, subject) !== null) ?? fields[0])?.pointer ?? "";
  }
}
