package events

// The types here mirror descriptionJSON: what the SDK knows of its catalog beyond types. Scopes,
// states, columns, fields and actions go by their index, and severities by theirs in severities.

var severities = [...]string{"none", "note", "warning", "error"}

const warningLevel = 2

// sentinelKind is what order rules call the sentinel. It is also the usual text of one.
const sentinelKind = "[DONE]"

type description struct {
	Envelopes   []*envelopeRules
	CaseTypes   map[string]string `json:"case_types"`
	ResultTypes map[string]string `json:"result_types"`
}

type envelopeRules struct {
	Kinds kindRules
	Run   []string
	// IDsProveRuns says that a run with an id needs an end, even if no event has begun it.
	IDsProveRuns bool `json:"ids_prove_runs"`
	Sequence     *sequenceRule
	Counters     []counterRule
	Order        orderTables
	Framing      *serverFraming

	listed map[string]*eventKind
}

// kindRules say how an event's kind is found: by Tag and Splits, else Keys, else ByType.
type kindRules struct {
	Tag []string
	// Splits has, by the value of the tag, the field whose text follows it after a slash.
	Splits map[string][]string
	// Keys are members, each with the kind that it tells. The first that is there counts.
	Keys   [][2]string
	ByType map[string]*string `json:"by_type"`
}

type sequenceRule struct {
	Field   []string
	Pointer string
	// Kinds are those that are numbered. It is empty for all events.
	Kinds      []string
	First      int64
	MayRestart bool `json:"may_restart"`
	GapLevel   int  `json:"gap_level"`
	OrderLevel int  `json:"order_level"`
}

type counterRule struct {
	Field      []string
	Pointer    string
	Level      int
	IsSequence bool `json:"is_sequence"`
}

type serverFraming struct {
	// Naming is any, optional, required or kind.
	Naming       string
	Sentinel     *string
	SentinelName string `json:"sentinel_name"`
	// KeepAlives is the framing's keepalive. An empty name is for an event that has none.
	KeepAlives struct{ Names, Data []string } `json:"keep_alives"`
	// DataForm is json, text or either for every event, unless its name is its kind.
	DataForm string `json:"data_form"`
	// DataForms has json, text or either, where the name of an event is its kind.
	DataForms map[string]string `json:"data_forms"`
}

type orderTables struct {
	Scopes    []scopeTable
	RunScope  *int `json:"run_scope"`
	Fields    []fieldRef
	Actions   []action
	ByKind    map[string][]int `json:"by_kind"`
	ByPattern []patternAction  `json:"by_pattern"`
}

// A scopeTable has a row for each state. Row 0 is for an instance that has not begun.
type scopeTable struct {
	Name   string
	Rows   []stateRow
	Levels map[string]int
	Ending []string
	// InParent is what its beginning is to its parent.
	InParent    *action `json:"in_parent"`
	KeyLength   int     `json:"key_length"`
	FirstNumber *int64  `json:"first_number"`
	// IsKept says that an instance is remembered after its end.
	IsKept   bool `json:"is_kept"`
	Overlaps bool
	// JoinedJSON is whole or prefix, if the joined text must be JSON or the start of it.
	JoinedJSON string `json:"joined_json"`
	IsDuplex   bool   `json:"is_duplex"`
}

type stateRow struct {
	Cells             []cell
	Expected, Awaited []string
	IsComplete        bool `json:"is_complete"`
	HasEnded          bool `json:"has_ended"`
	IsFinal           bool `json:"is_final"`
}

// A cell is what an event does to an instance.
type cell struct {
	State int
	Rule  string
	// Begins makes a new instance. With Stacks, the present one stays open beneath it.
	Begins, Stacks bool
	Aborts         bool
	// Repeats reports the rule every time, and not once for the instance.
	Repeats bool
	// DueChildren are the scopes whose instances must now be complete.
	DueChildren []int `json:"due_children"`

	// isPlain says that it only moves an instance to a state that is not final, as most events do.
	isPlain bool
}

// A fieldRef is a place in an event or, if it has Arrays, in an item of the last of those.
type fieldRef struct {
	Arrays  []int
	Path    []string
	Pointer string
}

// An action is a selector: which events or items it takes, and the column that they go to.
type action struct {
	Scope, Column int
	Each          []int
	Where         []valueTest
	Key           []keyField
	Matches       []matchCheck
	Join          *joinCheck
	Pointer, Name string
	CanEnd        bool `json:"can_end"`
	// IsTentative leaves it out where it would break a rule, as its event is drift.
	IsTentative bool `json:"is_tentative"`

	// keyID is the same for actions that read the same key from the event itself, and else 0.
	keyID int
	// isBare says that it reads no field, as most actions of the scope run do.
	isBare bool
}

// A patternAction is for unlisted kinds. Without patterns it takes all events, even of no kind.
type patternAction struct {
	Patterns []string
	Action   int
}

type valueTest struct {
	Field     int
	Values    []scalar
	IsNegated bool `json:"is_negated"`
}

type keyField struct {
	Field      int
	IsOptional bool `json:"is_optional"`
}

type matchCheck struct {
	Fields         []int
	Cases          map[string]matchCase
	OpenerFields   []int      `json:"opener_fields"`
	IsCompared     bool       `json:"is_compared"`
	InheritedScope *int       `json:"inherited_scope"`
	InheritedKey   []keyField `json:"inherited_key"`
	// IsAlwaysThere says that null is a value of the field, and not its absence.
	IsAlwaysThere bool `json:"is_always_there"`
}

type joinCheck struct {
	Parts, Equals []int
}
