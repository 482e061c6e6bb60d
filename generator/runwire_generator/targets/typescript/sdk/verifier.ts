// Holds a stream of decoded events to the order rules of its catalog.

import { envelopeIndex } from "../checks.js";
import type { Finding } from "../order/interpreter.js";
import { SENTINEL } from "../order/tables.js";
import type { Event } from "../types.js";
import { EnvelopeChecker } from "./checking.js";
import { protocol } from "./protocol.js";

export interface VerifierOptions {
  /** For one direction of a connection. It leaves out the duplex scopes. */
  oneWay?: boolean | undefined;
}

/** Checks the order of one stream: `push` each event, and then call `end`. */
export class Verifier {
  protected readonly checkers: EnvelopeChecker[];
  /** The index of the latest event's envelope. */
  protected latest = 0;
  protected position = 0;
  protected hasEnded = false;

  constructor({ oneWay = false }: VerifierOptions = {}) {
    this.checkers = protocol().envelopes.map((rules) => new EnvelopeChecker(rules, oneWay));
  }

  /** Takes the next event, and returns the rules that it breaks. */
  push(event: Event): Finding[] {
    if (this.hasEnded) throw new Error("the stream has ended");
    this.latest = envelopeIndex(event);
    const checker = this.checkers[this.latest]!;
    checker.take(event, checker.rules.kindOf(event), ++this.position);
    return checker.findings.length > 0 ? checker.findings.splice(0) : [];
  }

  /** Closes the stream, and returns what it lacks. `sentinel` says that it ended with one. */
  end({ sentinel = false }: { sentinel?: boolean | undefined } = {}): Finding[] {
    if (this.hasEnded) return [];
    this.hasEnded = true;
    const latest = this.checkers[this.latest]!;
    if (sentinel && latest.tables.byKind.has(SENTINEL))
      latest.take({}, SENTINEL, this.position + 1);
    for (const checker of this.checkers) checker.finish();
    const findings = this.checkers.flatMap((checker) => checker.findings.splice(0));
    return findings.sort((a, b) => a.position - b.position);
  }
}

/** Has what a writer needs besides. */
export class WritersVerifier extends Verifier {
  dueNumber(event: unknown): number | undefined {
    return this.checkers[envelopeIndex(event)]!.dueNumber(event);
  }

  /** Takes back the latest `push` or `end`, given a verifier that has had all but that. */
  undo(earlier: WritersVerifier): void {
    this.checkers.forEach((each, index) => each.restore(earlier.checkers[index]!, this.hasEnded));
    this.latest = earlier.latest;
    this.position = earlier.position;
    this.hasEnded = false;
  }
}
