// Runs the tables of the order rules. Each action of an event's kind reads a key, and `step` looks
// up the cell for the state of the instance with that key. For `start delta* stop`, keyed by `/id`:
//
//     {"type": "start", "id": 1}    no instance 1; the cell begins one, in state 1
//     {"type": "delta", "id": 2}    no instance 2; the cell reports `unopened`, and guesses one
//     {"type": "stop", "id": 2}     passes, thanks to the guess
//     the end of the input          instance 1 is not complete: `unclosed`
//
// Two things keep one fault from giving many findings. An instance that has had a finding is
// silenced, and so is the beginning of its children. And a run that may lack events gets no finding
// but `missing-end`, until it reopens.

import { Instance, type Run } from "./instances.js";
import { type CaseError, Matcher } from "./matching.js";
import { cellMessage, oneOf, shown } from "./messages.js";
import { type Action, type Cell, type JoinCheck, LEVELS, type OrderTables } from "./tables.js";
import type { Severity, StateRow } from "./tables.js";
import {
  type Subject,
  beginsJson,
  isAmong,
  isJson,
  readField,
  readFirst,
  readKey,
} from "./values.js";

/** A broken rule. It quotes no text of the stream. */
export interface Finding {
  rule: string;
  severity: Severity;
  scope: string;
  message: string;
  /** Of the event that it is about, from 1. For `unclosed`, that is the opening one. */
  position: number;
  /** Of the field that it is about, or empty. */
  pointer: string;
}

/** That one run remembers at a time. */
const MAX_INSTANCES = 250_000;
/** Of the joined text that is held at a time, for all runs. */
const MAX_JOINED_LENGTH = 1 << 24;
const WARNING = 2;

/** Applies the tables to the events of one stream. A subclass tells runs apart. */
export class Interpreter {
  /** The owner takes them away. */
  findings: Finding[] = [];
  readonly tables: OrderTables;
  /** That of the event at hand, like `position`. */
  protected kind: string | undefined = undefined;
  protected position = 0;
  protected joinedLength = 0;
  private readonly matcher: Matcher;

  constructor(tables: OrderTables, caseError: CaseError) {
    this.tables = tables;
    this.matcher = new Matcher(tables, caseError);
  }

  /** A run begins anew, so what was lost before does no more harm. */
  protected reopen(run: Run): void {
    if (run.mayLackEvents) this.forgetAll(run, run.outermost());
    run.mayLackEvents = false;
  }

  protected hasEnded(run: Run): boolean {
    const { scopes, runScope } = this.tables;
    return runScope !== null && scopes[runScope]!.rows[run.state]!.has_ended;
  }

  /** Takes an event or, for an action with `each`, every one of its items. */
  protected apply(run: Run, action: Action, subject: Subject): void {
    const fields = this.tables.fields;
    if (subject.length <= action.each.length) {
      const items = readField(fields[action.each[subject.length - 1]!]!, subject);
      if (!Array.isArray(items)) return;
      for (const item of items) this.apply(run, action, [...subject, item]);
      return;
    }
    for (let at = 0; at < action.where.length; at++) {
      const test = action.where[at]!;
      if (isAmong(readField(fields[test.field]!, subject), test.values) === test.is_negated) return;
    }
    this.step(run, action, subject);
  }

  protected endRun(run: Run, needsEnd: boolean): void {
    const { scopes, runScope } = this.tables;
    const scope = runScope === null ? undefined : scopes[runScope]!;
    this.position = run.position;
    if (!scope || scope.rows[run.state]!.is_complete) {
      this.demandComplete(run, undefined, run.outermost());
    } else if (needsEnd) {
      const message = `the run has no end: expected ${oneOf(scope.ending)}`;
      this.record("missing-end", scope.levels["missing-end"]!, scope.name, message);
    }
  }

  protected record(
    rule: string,
    level: number,
    scope: string,
    message: string,
    pointer = "",
    position: number = this.position,
  ): void {
    const severity = LEVELS[level] as Severity;
    if (level > 0) this.findings.push({ rule, severity, scope, message, position, pointer });
  }

  /** Moves the instance with the event's key. Returns it, unless the event is skipped. */
  private step(run: Run, action: Action, subject: Subject): Instance | undefined {
    const key = readKey(this.tables.fields, action.key, subject);
    if (key === undefined) return undefined;
    const scope = this.tables.scopes[action.scope]!;
    const hasMatches = action.matches.length > 0;
    let instance = run.find(action.scope, key);
    if (hasMatches && instance?.below) {
      instance = this.matcher.choose(run, instance, instance.below, action, subject);
    }
    const row = scope.rows[instance ? instance.state : 0]!;
    const cell = row.cells[action.column]!;
    if (cell.rule !== null && action.is_tentative) return undefined;

    if (cell.begins) {
      instance = new Instance(action.scope, key, undefined, this.position);
      if (!this.begin(run, instance, row, cell, action, subject)) return undefined;
      if (hasMatches) instance.values &&= this.matcher.openingValues(run, action, subject);
    } else if (!instance) {
      return undefined;
    } else if (cell.rule !== null) {
      this.reportCell(run, instance, undefined, row, cell.rule, action);
      if (cell.repeats) instance.silence = 0;
      if (row.has_ended) return undefined;
    } else if (hasMatches) {
      const found = this.matcher.mismatch(run, instance, action, subject);
      if (found) this.report(run, instance, undefined, "mismatch", found.message, found.pointer);
    }
    if (action.join) this.join(run, instance, action.join, subject);

    instance.state = cell.state;
    if (cell.aborts) {
      this.forgetAll(run, instance.listChildren());
      this.takeText(instance);
    }
    if (scope.rows[cell.state]!.is_final) {
      this.settle(run, instance);
      const isRemembered = scope.is_kept || (instance.silence > 0 && !scope.overlaps);
      if (instance.below || !isRemembered) run.remove(instance);
    } else if (cell.due_children.length > 0) {
      this.demandDue(run, instance, cell.due_children);
    }
    if (action.scope === this.tables.runScope) run.state = cell.state;
    return instance;
  }

  /** Adds a new instance to the run, unless its event is to be skipped. */
  private begin(
    run: Run,
    instance: Instance,
    row: StateRow,
    cell: Cell,
    action: Action,
    subject: Subject,
  ): boolean {
    const scope = this.tables.scopes[action.scope]!;
    const rule = cell.rule;
    if (rule === "unopened" && (!scope.levels[rule] || this.hasEnded(run))) return false;
    if (run.size >= MAX_INSTANCES) {
      this.giveUp(run, scope.name);
      return false;
    }
    if (action.inParent) {
      instance.parent = this.step(run, action.inParent, subject);
      if (!instance.parent) return false;
    }
    // Only now, as a parent that begins anew forgets its children.
    const old = run.find(instance.scope, instance.key);
    if (old && !cell.stacks) this.replace(run, old, instance, rule);
    if (rule !== null) {
      const isReported = this.reportCell(run, instance, instance.parent, row, rule, action);
      if (rule === "unopened" && !isReported) return false;
      if (rule === "unopened" || rule === "missing-start") instance.values = null;
      if (rule === "missing-start") run.mayLackEvents = true;
    }
    if (scope.first_number !== null) {
      this.count(run, instance, scope.first_number, action, subject, rule === null);
    }
    run.add(instance);
    return true;
  }

  private replace(run: Run, old: Instance, successor: Instance, rule: string | null): void {
    const isRun = old.scope === this.tables.runScope;
    if (rule !== null || (old.values === null && !isRun)) successor.silence = old.silence;
    else this.settle(run, old);
    this.forgetAll(run, [old]);
    if (isRun && rule !== "already-open") this.reopen(run);
  }

  /** The last part of the key has to count up among the children of one parent. */
  private count(
    run: Run,
    instance: Instance,
    first: number,
    action: Action,
    subject: Subject,
    isChecked: boolean,
  ): void {
    const stated = readKey(this.tables.fields, action.key.slice(-1), subject);
    if (typeof stated !== "number" || !Number.isInteger(stated)) return;
    const parent = instance.parent;
    const numbers = ((parent ?? run).numbers ??= new Map<number, number>());
    const due = numbers.get(instance.scope) ?? first;
    numbers.set(instance.scope, stated + 1);
    if (!isChecked || stated === due) return;
    const rule = stated > due ? "sequence-gap" : "sequence-order";
    const it = this.tables.phrase(instance.scope);
    const message = `${it} has the number ${shown(stated)}: expected ${shown(due)}`;
    if (this.report(run, instance, parent, rule, message, action.pointer) && parent) {
      parent.silence = Math.max(parent.silence, instance.silence);
    }
  }

  /** An instance is over: checks its children and its joined text, and lets go of both. */
  private settle(run: Run, instance: Instance): void {
    if (!instance.holdsAnything()) return;
    const scopes = this.tables.scopes;
    const children = instance.listChildren();
    const toCheck = children.filter((c) => !scopes[c.scope]!.needs_no_end || c.children?.size);
    this.demandComplete(run, instance, toCheck);
    this.forgetAll(run, children);
    const text = this.takeText(instance);
    const demand = scopes[instance.scope]!.joined_json;
    if (text && demand && !(demand === "whole" ? isJson(text) : beginsJson(text))) {
      const message = `the joined parts of ${this.tables.phrase(instance.scope)} are not JSON`;
      this.report(run, instance, undefined, "bad-join", message);
    }
  }

  private demandDue(run: Run, parent: Instance, scopes: number[]): void {
    const due = parent.listChildren().filter((child) => scopes.includes(child.scope));
    this.demandComplete(run, parent, due);
    // One that was reported is kept, so that its late end passes.
    this.forgetAll(
      run,
      due.filter((child) => child.silence === 0),
    );
  }

  private demandComplete(run: Run, parent: Instance | undefined, instances: Instance[]): void {
    let silence = 0;
    for (const each of instances) {
      const row = this.tables.scopes[each.scope]!.rows[each.state]!;
      if (row.is_complete) {
        this.settle(run, each);
        continue;
      }
      const lack = row.awaited?.length ? `never gets ${oneOf(row.awaited)}` : "is never closed";
      const message = `${this.tables.phrase(each.scope)} ${lack}`;
      if (this.report(run, each, parent, "unclosed", message, "", each.position)) {
        silence = Math.max(silence, each.silence);
      } else {
        this.demandComplete(run, each, each.listChildren());
      }
    }
    // Only now, so that every sibling gets its finding.
    if (parent) parent.silence = Math.max(parent.silence, silence);
  }

  private forgetAll(run: Run, instances: Instance[]): void {
    // The newest of a key is the quickest to remove.
    for (let at = instances.length - 1; at >= 0; at--) {
      const instance = instances[at]!;
      if (instance.children) this.forgetAll(run, instance.listChildren());
      this.takeText(instance);
      run.remove(instance);
    }
  }

  private giveUp(run: Run, scope: string): void {
    if (!run.mayLackEvents) {
      const limit = MAX_INSTANCES.toLocaleString("en-US");
      const message = `the run has over ${limit} keys, so its order is no longer checked`;
      this.record("order-limit", WARNING, scope, message);
    }
    run.mayLackEvents = true;
    for (const each of run.outermost()) {
      this.forgetAll(run, each.scope === this.tables.runScope ? each.listChildren() : [each]);
    }
  }

  private join(run: Run, instance: Instance, join: JoinCheck, subject: Subject): void {
    const part = readFirst(this.tables.fields, join.parts, subject);
    if (typeof part === "string" && instance.text !== null) this.addPart(instance, part);
    const text = instance.text;
    if (typeof text === "string") {
      const whole = readFirst(this.tables.fields, join.equals, subject);
      // The lengths go first, as comparing makes the engine copy the parts into one string.
      if (typeof whole === "string" && (whole.length !== text.length || whole !== text)) {
        const name = this.tables.scopes[instance.scope]!.name;
        const message = `this differs from the joined parts of its ${name}`;
        this.report(run, instance, undefined, "bad-join", message);
      }
    }
  }

  private addPart(instance: Instance, part: string): void {
    if (this.joinedLength + part.length <= MAX_JOINED_LENGTH) {
      instance.text = (instance.text ?? "") + part;
      this.joinedLength += part.length;
      return;
    }
    this.takeText(instance);
    instance.text = null;
    const message = `the joined parts of ${this.tables.phrase(instance.scope)} are too long to check`;
    this.record("order-limit", WARNING, this.tables.scopes[instance.scope]!.name, message);
  }

  private takeText(instance: Instance): string {
    const text = instance.text ?? "";
    instance.text = undefined;
    this.joinedLength -= text.length;
    return text;
  }

  private reportCell(
    run: Run,
    instance: Instance,
    parent: Instance | undefined,
    row: StateRow,
    rule: string,
    action: Action,
  ): boolean {
    const event = action.name || (this.tables.byKind.has(this.kind) ? this.kind : undefined);
    const message = cellMessage(rule, this.tables.phrase(action.scope), row, event);
    return this.report(run, instance, parent, rule, message, action.pointer);
  }

  /** Reports a broken rule, unless the instance or the given parent is silenced. */
  private report(
    run: Run,
    instance: Instance,
    parent: Instance | undefined,
    rule: string,
    message: string,
    pointer?: string,
    position?: number,
  ): boolean {
    const scope = this.tables.scopes[instance.scope]!;
    const level = scope.levels[rule]!;
    if (run.mayLackEvents || level <= Math.max(instance.silence, parent?.silence ?? 0))
      return false;
    instance.silence = level;
    this.record(rule, level, scope.name, message, pointer, position);
    return true;
  }
}
