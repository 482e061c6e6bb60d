package events

import (
	"encoding/json"
	"fmt"
)

// A matchCase is what goes with one value of the opener: some values, or a schema.
type matchCase struct {
	values    []scalar
	reference string
	// written has the values as JSON, for a message.
	written []string
}

func (m *matchCase) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &m.reference)
	}
	var items []json.RawMessage
	err := json.Unmarshal(text, &items)
	for _, item := range items {
		m.values, m.written = append(m.values, scalarOfJSON(item)), append(m.written, string(item))
	}
	return err
}

func (c *checker) openingValues(a *action) []scalar {
	values := make([]scalar, len(a.Matches))
	for n := range a.Matches {
		if value := c.readFirst(a.Matches[n].OpenerFields); value.isThere() {
			values[n] = value.scalar()
		} else {
			values[n], _ = c.inherited(&a.Matches[n])
		}
	}
	return values
}

// inherited returns the value that an event without the field takes from another instance.
func (c *checker) inherited(match *matchCheck) (scalar, bool) {
	if match.InheritedScope != nil {
		if c.readKey(&c.inheritedKey, match.InheritedKey) {
			other := c.run.byScope[*match.InheritedScope].find(c.inheritedKey)
			if other != nil && len(other.values) > 0 {
				return other.values[0], true
			}
		}
	}
	return scalar{}, false
}

// mismatch returns a message and a pointer for the first match that the event breaks.
func (c *checker) mismatch(i *instance, a *action) (message, pointer string) {
	for n := 0; n < len(a.Matches) && n < len(i.values); n++ {
		match := &a.Matches[n]
		if !match.IsCompared {
			continue
		}
		own := c.readFirst(match.Fields)
		if !own.isThere() && match.InheritedScope == nil && !match.IsAlwaysThere {
			continue
		}
		value := comparedValue{own: own}
		if !own.isThere() {
			var ok bool
			if value.inherited, ok = c.inherited(match); !ok && !match.IsAlwaysThere {
				continue
			}
		}
		if match.Cases != nil {
			message = c.caseMismatch(match, i.values[n], value)
		} else if now := value.scalar(); now != i.values[n] {
			message = differenceMessage(c.this(a.Scope), now.shown(), i.values[n].shown())
		}
		if message != "" {
			return message, c.pointerOf(match)
		}
	}
	return "", ""
}

// A comparedValue is the event's own if that is there, and else the inherited one.
type comparedValue struct {
	own       wireValue
	inherited scalar
}

func (v comparedValue) scalar() scalar {
	if v.own.isThere() {
		return v.own.scalar()
	}
	return v.inherited
}

func (v comparedValue) encoded() []byte {
	name, ok := v.inherited.name()
	switch {
	case !ok:
		return v.own.encoded()
	case v.inherited.class == stringScalar:
		return appendQuoted(nil, name)
	}
	return []byte(name)
}

func differenceMessage(this, now, before string) string {
	if now == before { // Both are withheld.
		return "differs from what " + this + " began with"
	}
	return "is " + now + ", but " + this + " began with " + before
}

func (c *checker) caseMismatch(match *matchCheck, opener scalar, value comparedValue) string {
	name, hasName := opener.name()
	allowed, isListed := match.Cases[name]
	if !hasName || !isListed {
		return ""
	}
	if allowed.reference == "" {
		if now := value.scalar(); !contains(allowed.values, now) {
			expected := orElse(oneOf(allowed.written), "none")
			return fmt.Sprintf(`%s does not go with "%s": expected %s`, now.shown(), name, expected)
		}
		return ""
	}
	typeName := c.protocol.CaseTypes[allowed.reference]
	wanted := caseTypes[typeName]
	if wanted == nil || value.own.isThere() && value.own.l.typ == wanted {
		return ""
	}
	if _, err := decodeType(wanted, value.encoded()); err != nil {
		// Its pointer is left out, as the keys of a map are free text.
		return fmt.Sprintf(`for "%s": does not decode as %s: %s`, name, typeName, err.Reason)
	}
	return ""
}

// pointerOf returns where the value stands or, if it is inherited, where it would.
func (c *checker) pointerOf(match *matchCheck) string {
	for _, field := range match.Fields {
		if c.read(field).isThere() {
			return c.tables.Fields[field].Pointer
		}
	}
	if len(match.Fields) == 0 {
		return ""
	}
	return c.tables.Fields[match.Fields[0]].Pointer
}

// chooseByMatch takes the older of two open instances if only that one matches, and puts it on top.
func (c *checker) chooseByMatch(newest *instance, a *action) *instance {
	fits := func(i *instance) bool {
		message, _ := c.mismatch(i, a)
		return message == ""
	}
	older := newest.below
	if fits(newest) || !fits(older) {
		return newest
	}
	newest.below, older.below = older.below, newest
	c.run.byScope[older.scope].put(older)
	return older
}
