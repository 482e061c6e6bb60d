package events

import (
	"reflect"
	"sort"
)

// Verifier holds one stream to the order rules of the catalog: Push each event, and then call End.
// The zero value is ready to use. It must not be copied after its first event, or be used by
// several goroutines at once.
type Verifier struct {
	// OneWay is for one direction of a connection, and leaves out the duplex scopes. Set it before
	// the first event.
	OneWay bool

	protocol *protocol
	// checkers has one for each envelope, and latest is the index of the latest event's.
	checkers         []*checker
	latest, position int
	// recentTypes saves most lookups, as a stream has few types. A type's address picks its slot.
	recentTypes [127]*eventType
}

// Push takes the next event, and returns the rules that it breaks.
func (v *Verifier) Push(event Event) []Finding {
	t := v.eventTypeOf(event)
	v.latest = t.envelope
	v.position++
	c, value := v.checkers[t.envelope], t.valueOf(event)
	members := t.members
	if !value.isThere() {
		members = nil
	}
	c.take(value, members, t.kindOf(value), v.position)
	return c.takeFindings()
}

// End closes the stream, and returns what it lacks. sawSentinel says that it ended with the
// catalog's sentinel. A later event begins a new stream.
func (v *Verifier) End(sawSentinel bool) []Finding {
	findings := v.finish(sawSentinel)
	*v = Verifier{OneWay: v.OneWay}
	return findings
}

func (v *Verifier) finish(sawSentinel bool) []Finding {
	v.prepare()
	latest := v.checkers[v.latest]
	if kind := latest.rules.listed[sentinelKind]; kind != nil && sawSentinel {
		latest.take(wireValue{}, nil, kind, v.position+1)
	}
	var findings []Finding
	for _, c := range v.checkers {
		c.finish()
		findings = append(findings, c.takeFindings()...)
	}
	sort.SliceStable(findings, func(i, j int) bool { return findings[i].Position < findings[j].Position })
	return findings
}

func (v *Verifier) prepare() {
	if v.protocol != nil {
		return
	}
	v.protocol = protocolFor(v.OneWay)
	for _, rules := range v.protocol.Envelopes {
		c := &checker{protocol: v.protocol, rules: rules, tables: &rules.Order}
		c.runIndexes, c.subject = map[string]int{}, make([]wireValue, 1)
		v.checkers = append(v.checkers, c)
	}
}

func (v *Verifier) eventTypeOf(event Event) *eventType {
	pointer := reflect.TypeOf(event)
	slot := &v.recentTypes[0]
	if pointer != nil {
		slot = &v.recentTypes[reflect.ValueOf(pointer).Pointer()%uintptr(len(v.recentTypes))]
	}
	if *slot == nil || (*slot).pointer != pointer {
		v.prepare()
		*slot = v.protocol.eventTypeOf(pointer)
	}
	return *slot
}

// undo takes back the latest Push or finish, given a verifier that has had all but that.
func (v *Verifier) undo(earlier *Verifier, wasEnd bool) {
	earlier.prepare()
	for n, c := range v.checkers {
		if wasEnd || n == v.latest {
			c.restore(earlier.checkers[n], wasEnd)
		}
	}
	v.latest, v.position = earlier.latest, earlier.position
}

func (c *checker) takeFindings() []Finding {
	findings := c.findings
	if findings != nil {
		c.findings = nil
	}
	return findings
}
