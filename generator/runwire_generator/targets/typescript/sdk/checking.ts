// Applies the stream rules of one envelope. The interpreter runs the scopes, and this adds runs,
// sequence numbers and counters. An event goes to the run that it names, or else to the latest.
// Where a run's numbers go 1, 2, 4, the third event gets `sequence-gap`, and the run may then lack
// events, so its scopes report nothing until it begins anew.

import { tagName } from "../is.js";
import { Run } from "../order/instances.js";
import { Interpreter } from "../order/interpreter.js";
import { shown } from "../order/messages.js";
import type { Action } from "../order/tables.js";
import { fieldAt } from "../order/values.js";
import { type EnvelopeDescription, type EnvelopeRules, type SequenceRule } from "./protocol.js";
import { typeMismatch } from "./protocol.js";

export class EnvelopeChecker extends Interpreter {
  readonly rules: EnvelopeRules;
  private readonly envelope: EnvelopeDescription;
  private readonly runs = new Map<string | undefined, Run>();
  private latestId: string | undefined = undefined;
  private latestRun: Run | undefined = undefined;
  private latestActions: Action[] | undefined = undefined;

  constructor(rules: EnvelopeRules, oneWay: boolean) {
    super(rules.tables(oneWay), typeMismatch);
    this.rules = rules;
    this.envelope = rules.written;
  }

  take(event: unknown, kind: string | undefined, position: number): void {
    // Deltas come many in a row, and comparing a kind is quicker than hashing it.
    if (kind !== this.kind) this.latestActions = this.tables.byKind.get(kind);
    this.kind = kind;
    const run = this.enterRun(this.runId(event));
    this.position = run.position = position;
    const { sequence, counters } = this.envelope;
    if (sequence && sequence.kinds.length === 0) this.checkNumber(run, sequence, event);

    const actions = this.latestActions ?? this.tables.unlistedActions(kind);
    const subject = [event];
    let at = 0;
    // Other numbers are checked once the event has had its chance to reopen the run.
    if (sequence || counters.length > 0) {
      const opening = actions.filter((a) => a.scope === this.tables.runScope && !a.can_end).length;
      for (; at < opening; at++) this.apply(run, actions[at]!, subject);
      const isNumbered = sequence !== null && kind !== undefined && sequence.kinds.includes(kind);
      if (isNumbered) this.checkNumber(run, sequence, event);
      if (this.latestActions) this.checkCounters(run, event, isNumbered);
    }
    for (; at < actions.length; at++) this.apply(run, actions[at]!, subject);
  }

  finish(): void {
    for (const [id, run] of this.runs) {
      const isProven = id !== undefined && this.envelope.ids_prove_runs;
      // Odd events beside a run, which need no start, need no end either.
      this.endRun(run, run.state !== 0 || this.runs.size === 1 || isProven);
    }
  }

  /** Returns the sequence number that an event should have, if it is numbered. */
  dueNumber(event: unknown): number | undefined {
    const sequence = this.envelope.sequence;
    if (!sequence) return undefined;
    const kind = this.rules.kindOf(event);
    const listsKinds = sequence.kinds.length > 0;
    if (listsKinds && (kind === undefined || !sequence.kinds.includes(kind))) return undefined;
    const run = this.runs.get(this.runId(event));
    if (!run) return sequence.first;
    const mayRestart = listsKinds || (sequence.may_restart && this.hasEnded(run));
    return mayRestart && this.reopens(run, kind) ? sequence.first : run.next;
  }

  /** Goes back to the state of another. Without `allRuns`, only the latest run differs. */
  restore(earlier: EnvelopeChecker, allRuns: boolean): void {
    for (const id of allRuns ? [...this.runs.keys()] : [this.latestId]) {
      const run = earlier.runs.get(id);
      if (run) this.runs.set(id, run.copy());
      else this.runs.delete(id);
    }
    this.latestId = earlier.latestId;
    this.latestRun = undefined;
    this.joinedLength = earlier.joinedLength;
  }

  protected override reopen(run: Run): void {
    run.counts = [];
    const sequence = this.envelope.sequence;
    if (!sequence || sequence.kinds.length > 0) {
      run.next = sequence?.first ?? 1;
      run.fallen = undefined;
    } else if (!sequence.may_restart) {
      return; // The numbers carry over, and with them any doubt.
    }
    super.reopen(run);
  }

  private runId(event: unknown): string | undefined {
    const stated = this.envelope.run && fieldAt(event, this.envelope.run);
    if (stated === null || typeof stated === "boolean") return this.latestId;
    // It may be a fraction, such as the time that the run began.
    return tagName(stated) ?? (typeof stated === "number" ? String(stated) : this.latestId);
  }

  private enterRun(id: string | undefined): Run {
    if (this.latestRun && id === this.latestId) return this.latestRun;
    const run = this.runs.get(id) ?? new Run(this.envelope.sequence?.first ?? 1);
    this.runs.set(id, run);
    this.latestId = id;
    return (this.latestRun = run);
  }

  private reopens(run: Run, kind: string | undefined): boolean {
    const { scopes, runScope, byKind } = this.tables;
    if (runScope === null || run.state === 0) return false;
    const cells = scopes[runScope]!.rows[run.state]!.cells;
    return (byKind.get(kind) ?? this.tables.unlistedActions(kind)).some(
      ({ scope, where, column }) => scope === runScope && !where.length && cells[column]!.begins,
    );
  }

  private checkNumber(run: Run, sequence: SequenceRule, event: unknown): void {
    const stated = fieldAt(event, sequence.field);
    if (typeof stated !== "number" && typeof stated !== "bigint") return;
    const number = Math.trunc(Number(stated));
    if (sequence.may_restart && number === sequence.first && this.hasEnded(run)) {
      run.next = sequence.first;
      run.fallen = undefined;
    }
    const { next, fallen } = run;
    if (number < next && (next !== sequence.first || fallen)) {
      run.mayLackEvents = true;
      // Events that count on from one that fell are the same fault.
      if (fallen?.number !== number - 1 || fallen.next !== next) {
        const message = `${shown(number)} follows ${shown(next - 1)}`;
        this.record("sequence-order", sequence.order_level, "run", message, sequence.pointer);
      }
      run.fallen = { number, next };
      return;
    }
    run.next = number + 1;
    if (number < next) {
      run.fallen = { number, next: run.next }; // A count that starts below the first number.
    } else if (number > next && sequence.gap_level > 0) {
      run.mayLackEvents = true;
      const message = `the number is ${shown(number)}: expected ${shown(next)}`;
      this.record("sequence-gap", sequence.gap_level, "run", message, sequence.pointer);
    }
  }

  private checkCounters(run: Run, event: unknown, isNumbered: boolean): void {
    this.envelope.counters.forEach((counter, index) => {
      const value = fieldAt(event, counter.field);
      if (typeof value !== "number" && typeof value !== "bigint") return;
      const previous = run.counts[index] ?? value;
      run.counts[index] = value;
      if (value < previous && !(isNumbered && counter.is_sequence)) {
        const message = `falls from ${shown(previous)} to ${shown(value)}`;
        this.record("sequence-order", counter.level, "run", message, counter.pointer);
      }
    });
  }
}
