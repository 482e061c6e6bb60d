// The order rules of a catalog as plain data. A scope has a row for each state, and a column for
// each name in its expression. For `start delta* stop`, with the next state and rule of each cell:
//
//     state     start                    delta                  stop
//     0         1, begins                1, unopened, begins    2, unopened, begins
//     1         1, already-open, begins  1                      2
//     2, ended  1, begins                2, unopened            2, unopened
//
// Scopes, states, columns and fields go by their index. Members are named as in the JSON that the
// generator writes, which leaves out those that have their default.

export type Scalar = string | number | bigint | boolean | null;
export type Steps = string[];

/** A place that the rules read, in an event or in an item of the innermost of `arrays`. */
export type FieldRef = { arrays: number[]; path: Steps; pointer: string };
export type KeyField = { field: number; is_optional: boolean };

export interface MatchCheck {
  /** The first that is there counts. */
  fields: number[];
  opener_fields: number[];
  /** By the opener's value, the allowed values or a reference to a schema. */
  cases: { [opener: string]: Scalar[] | string } | null;
  is_compared: boolean;
  inherited_scope: number | null;
  inherited_key: KeyField[];
  /** Absent counts as null and is compared, as the field is required or tells the event's kind. */
  is_always_there: boolean;
}

export type JoinCheck = { parts: number[]; equals: number[] };

/** A selector: which events or items it takes, and the column that they go to. */
export interface Action {
  scope: number;
  column: number;
  each: number[];
  where: { field: number; values: Scalar[]; is_negated: boolean }[];
  key: KeyField[];
  matches: MatchCheck[];
  join: JoinCheck | null;
  pointer: string;
  /** What findings call the event, if its kind does not tell it. */
  name: string;
  can_end: boolean;
  /** It is left out where it would break a rule. */
  is_tentative: boolean;
  /** What beginning an instance is to its parent. It is worked out on loading. */
  inParent: Action | null;
}

type WrittenAction = Partial<Action> & Pick<Action, "scope" | "column">;

/** What an event does to an instance. */
export interface Cell {
  state: number;
  rule: string | null;
  begins: boolean;
  /** The present instance stays open beneath the new one. */
  stacks: boolean;
  aborts: boolean;
  /** The rule is reported every time, and not once for the instance. */
  repeats: boolean;
  /** The scopes whose instances must now be complete. */
  due_children: number[];
}

export interface StateRow {
  cells: Cell[];
  expected: string[];
  is_complete: boolean;
  has_ended: boolean;
  is_final: boolean;
  awaited?: string[];
}

export interface ScopeTable {
  name: string;
  /** Row 0 is for an instance that has not begun. */
  rows: StateRow[];
  /** By rule, an index into `LEVELS`. */
  levels: { [rule: string]: number };
  ending: string[];
  in_parent: WrittenAction | null;
  key_length: number;
  first_number: number | null;
  /** An instance is remembered after its end. */
  is_kept: boolean;
  overlaps: boolean;
  needs_no_end: boolean;
  joined_json: "whole" | "prefix" | null;
  is_duplex: boolean;
}

export interface WrittenTables {
  scopes: ScopeTable[];
  run_scope: number | null;
  fields: FieldRef[];
  actions: WrittenAction[];
  by_kind: { [kind: string]: number[] };
  by_pattern: { patterns: string[]; action: number }[];
}

export type Severity = "note" | "warning" | "error";
export const LEVELS = ["none", "note", "warning", "error"];
/** The kind of the server-sent event that has this text as its data. */
export const SENTINEL = "[DONE]";

/** The tables with their defaults filled in. Objects of one shape are also quicker to read. */
export class OrderTables {
  readonly scopes: ScopeTable[];
  readonly runScope: number | null;
  readonly fields: FieldRef[];
  /** For every listed kind, its actions in the order in which they apply. */
  readonly byKind: Map<string | undefined, Action[]>;
  private readonly byPattern: { patterns: string[]; action: Action }[];

  /** `oneWay` leaves out the duplex scopes. */
  constructor(written: WrittenTables, oneWay: boolean) {
    const applies = (scope: number) => !(oneWay && written.scopes[scope]!.is_duplex);
    const actions = written.actions.map((each) => wholeAction(each, written.scopes));
    this.scopes = written.scopes.map(wholeScope);
    const run = written.run_scope;
    this.runScope = run !== null && applies(run) ? run : null;
    this.fields = written.fields;
    this.byKind = new Map();
    for (const [kind, indexes] of Object.entries(written.by_kind)) {
      const ofKind = indexes.map((index) => actions[index]!);
      this.byKind.set(
        kind,
        ofKind.filter((action) => applies(action.scope)),
      );
    }
    this.byPattern = written.by_pattern
      .map(({ patterns, action }) => ({ patterns, action: actions[action]! }))
      .filter(({ action }) => applies(action.scope));
  }

  /** An entry without patterns takes all events, even those of no kind. */
  unlistedActions(kind: string | undefined): Action[] {
    const fits = (pattern: string) => kind !== undefined && fitsPattern(pattern, kind);
    return this.byPattern
      .filter(({ patterns }) => patterns.length === 0 || patterns.some(fits))
      .map(({ action }) => action);
  }

  /** What a message calls an instance of a scope. */
  phrase(scope: number): string {
    return scope === this.runScope ? "the run" : `this ${this.scopes[scope]!.name}`;
  }
}

/** `*` is any text. The earliest place for the text between two stars is never a wrong one. */
function fitsPattern(pattern: string, kind: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return kind === first;
  let start = first.length;
  for (const text of middle) {
    start = kind.indexOf(text, start);
    if (start < 0) return false;
    start += text.length;
  }
  return kind.startsWith(first) && kind.slice(start).endsWith(last);
}

function wholeAction(written: WrittenAction, scopes: ScopeTable[]): Action {
  const { key = [], is_tentative = false } = written;
  const parent = scopes[written.scope]!.in_parent;
  // A child's key begins with its parent's.
  const inParent = parent && {
    ...parent,
    key: key.slice(0, scopes[parent.scope]!.key_length),
    is_tentative: is_tentative || Boolean(parent.is_tentative),
  };
  return {
    scope: written.scope,
    column: written.column,
    each: written.each ?? [],
    where: written.where ?? [],
    key,
    matches: written.matches ?? [],
    join: written.join ?? null,
    pointer: written.pointer ?? "",
    name: written.name ?? "",
    can_end: written.can_end ?? false,
    is_tentative,
    inParent: inParent && wholeAction(inParent, scopes),
  };
}

function wholeCell(written: Partial<Cell> & Pick<Cell, "state">): Cell {
  return {
    state: written.state,
    rule: written.rule ?? null,
    begins: written.begins ?? false,
    stacks: written.stacks ?? false,
    aborts: written.aborts ?? false,
    repeats: written.repeats ?? false,
    due_children: written.due_children ?? [],
  };
}

function wholeScope(written: ScopeTable): ScopeTable {
  const rows = written.rows.map((row) => ({
    cells: row.cells.map(wholeCell),
    expected: row.expected,
    is_complete: row.is_complete,
    has_ended: row.has_ended,
    is_final: row.is_final,
    awaited: row.awaited ?? [],
  }));
  return { ...written, rows };
}
