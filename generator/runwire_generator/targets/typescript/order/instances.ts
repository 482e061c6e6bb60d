// What a verifier remembers of a run.

import type { Scalar } from "./tables.js";

/** One thing that has begun, such as the block with the index 2. */
export class Instance {
  readonly scope: number;
  readonly key: Scalar;
  /** That of its opening event. */
  readonly position: number;
  parent: Instance | undefined;
  state = 0;
  /** The level of its most severe finding. Only a more severe one is still reported. */
  silence = 0;
  /** The opener's value for each `match`. Null if the instance is guessed. */
  values: Scalar[] | null = [];
  /** Its joined parts, if it has had any. Null once they were too long to keep. */
  text: string | null | undefined = undefined;
  /** The next older open instance with this key. */
  below: Instance | undefined = undefined;
  children: Set<Instance> | undefined = undefined;
  /** By scope, the number that its next child must have. */
  numbers: Map<number, number> | undefined = undefined;

  constructor(scope: number, key: Scalar, parent: Instance | undefined, position: number) {
    this.scope = scope;
    this.key = key;
    this.parent = parent;
    this.position = position;
  }

  listChildren(): Instance[] {
    return this.children ? [...this.children] : [];
  }

  /** Whether it has children or joined text, which are checked when it is over. */
  holdsAnything(): boolean {
    return this.text !== undefined || Boolean(this.children?.size);
  }
}

/** The instances and numbers of one run. A child's key holds its parent's. */
export class Run {
  /** How many instances there are, with those that lie below others. */
  size = 0;
  /** That of the scope `run`. */
  state = 0;
  /** Something may be lost, so a broken rule proves nothing. */
  mayLackEvents = false;
  /** As for an instance, but for the scopes that have no parent. */
  numbers: Map<number, number> | undefined = undefined;
  /** That of its latest event. */
  position = 0;
  /** One more than the highest sequence number. */
  next: number;
  /** The latest number that came below `next`, and what `next` was then. */
  fallen: { number: number; next: number } | undefined = undefined;
  /** The latest value of each counter. */
  counts: (number | bigint | undefined)[] = [];
  /** By scope and key, the newest instance. */
  private newest: (Map<Scalar, Instance> | undefined)[] = [];
  /** By scope, the one that was last looked up. Comparing a key is quicker than hashing it. */
  private recent: (Instance | undefined)[] = [];

  constructor(firstNumber: number) {
    this.next = firstNumber;
  }

  find(scope: number, key: Scalar): Instance | undefined {
    const recent = this.recent[scope];
    if (recent !== undefined && recent.key === key) return recent;
    return (this.recent[scope] = this.newest[scope]?.get(key));
  }

  /** Puts a new instance on top of any that has its key. */
  add(instance: Instance): void {
    instance.below = this.find(instance.scope, instance.key);
    this.putOnTop(instance);
    this.size++;
    if (instance.parent) (instance.parent.children ??= new Set()).add(instance);
  }

  /** Has the newest instance of a key change places with the one below it. */
  swap(newest: Instance, older: Instance): void {
    newest.below = older.below;
    older.below = newest;
    this.putOnTop(older);
  }

  remove(instance: Instance): void {
    let newer = this.find(instance.scope, instance.key);
    if (newer !== instance) {
      while (newer && newer.below !== instance) newer = newer.below;
      if (!newer) return;
      newer.below = instance.below;
    } else if (instance.below) {
      this.putOnTop(instance.below);
    } else {
      this.newest[instance.scope]!.delete(instance.key);
      this.recent[instance.scope] = undefined;
    }
    this.size--;
    instance.parent?.children?.delete(instance);
  }

  /** Returns the instances that have no parent, oldest first. */
  outermost(): Instance[] {
    const found = this.all().filter((each) => !each.parent);
    // Of two that one event began, the one below is older.
    return found.reverse().sort((a, b) => a.position - b.position);
  }

  /** Returns a run that shares nothing changeable with this one. */
  copy(): Run {
    const twins = new Map<Instance | undefined, Instance>();
    for (const each of this.all()) {
      twins.set(each, Object.assign(new Instance(each.scope, each.key, undefined, 0), each));
    }
    for (const twin of twins.values()) {
      twin.parent = twins.get(twin.parent);
      twin.below = twins.get(twin.below);
      twin.children &&= new Set(twin.listChildren().map((child) => twins.get(child)!));
      twin.numbers &&= new Map(twin.numbers);
    }
    const run: Run = Object.assign(new Run(this.next), this);
    run.newest = this.newest.map(
      (byKey) => byKey && new Map([...byKey].map(([key, each]) => [key, twins.get(each)!])),
    );
    run.recent = [];
    run.numbers &&= new Map(run.numbers);
    run.counts = [...this.counts];
    return run;
  }

  private putOnTop(instance: Instance): void {
    (this.newest[instance.scope] ??= new Map()).set(instance.key, instance);
    this.recent[instance.scope] = instance;
  }

  private all(): Instance[] {
    const found: Instance[] = [];
    for (const byKey of this.newest) {
      for (const newest of byKey?.values() ?? []) {
        for (let each: Instance | undefined = newest; each; each = each.below) found.push(each);
      }
    }
    return found;
  }
}
