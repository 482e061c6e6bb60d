package events

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// A protocol joins the description of the catalog to its generated types. It is loaded on first
// use, and all verifiers, readers and writers share it.
type protocol struct {
	description
	once       sync.Once
	eventTypes sync.Map
}

var twoWayProtocol, oneWayProtocol protocol

func protocolFor(oneWay bool) *protocol {
	p := &twoWayProtocol
	if oneWay {
		p = &oneWayProtocol
	}
	p.once.Do(func() {
		if err := json.Unmarshal([]byte(descriptionJSON), &p.description); err != nil {
			panic("the generated description is damaged: " + err.Error())
		}
		for _, rules := range p.Envelopes {
			if oneWay {
				rules.Order.dropDuplexScopes()
			}
			rules.Order.markShortcuts()
			rules.listed = map[string]*eventKind{}
			for name, indexes := range rules.Order.ByKind {
				rules.listed[name] = rules.newKind(name, indexes)
				rules.listed[name].isListed = true
			}
		}
	})
	return p
}

func (t *orderTables) dropDuplexScopes() {
	isDuplex := func(index int) bool { return t.Scopes[t.Actions[index].Scope].IsDuplex }
	for name, indexes := range t.ByKind {
		t.ByKind[name] = without(indexes, isDuplex)
	}
	t.ByPattern = without(t.ByPattern, func(p patternAction) bool { return isDuplex(p.Action) })
	if t.RunScope != nil && t.Scopes[*t.RunScope].IsDuplex {
		t.RunScope = nil
	}
}

func (t *orderTables) markShortcuts() {
	for _, scope := range t.Scopes {
		for _, row := range scope.Rows {
			for n, c := range row.Cells {
				isQuiet := c.Rule == "" && !c.Begins && !c.Aborts && len(c.DueChildren) == 0
				row.Cells[n].isPlain = isQuiet && !scope.Rows[c.State].IsFinal
			}
		}
	}
	keyIDs := map[string]int{}
	for n := range t.Actions {
		a := &t.Actions[n]
		a.isBare = len(a.Each)+len(a.Where)+len(a.Key)+len(a.Matches) == 0 && a.Join == nil
		if len(a.Each) == 0 {
			fields := fmt.Sprint(a.Key)
			if keyIDs[fields] == 0 {
				keyIDs[fields] = n + 1
			}
			a.keyID = keyIDs[fields]
		}
	}
}

func (t *orderTables) isRun(scope int) bool {
	return t.RunScope != nil && *t.RunScope == scope
}

// An eventKind is a kind, with what the rules do to its events.
type eventKind struct {
	name    string
	actions []*action
	// opening counts the first actions, which can begin a run.
	opening int
	// isNumbered says that the sequence names this kind.
	isListed, isNumbered bool
}

func (r *envelopeRules) newKind(name string, indexes []int) *eventKind {
	k := &eventKind{name: name, isNumbered: r.Sequence != nil && contains(r.Sequence.Kinds, name)}
	for _, index := range indexes {
		a := &r.Order.Actions[index]
		k.actions = append(k.actions, a)
		if r.Order.isRun(a.Scope) && !a.CanEnd {
			k.opening++
		}
	}
	return k
}

func (r *envelopeRules) kindNamed(name string, hasKind bool) *eventKind {
	if listed := r.listed[name]; listed != nil && hasKind {
		return listed
	}
	var indexes []int
	for _, each := range r.Order.ByPattern {
		if len(each.Patterns) == 0 || hasKind && fitsAny(each.Patterns, name) {
			indexes = append(indexes, each.Action)
		}
	}
	return r.newKind(name, indexes)
}

// An eventType is what is known of all events of one Go type.
type eventType struct {
	pointer  reflect.Type
	layout   *layout
	envelope int
	rules    *envelopeRules
	// fixedKind is set if constants tell the kind, as they mostly do.
	fixedKind *eventKind
	// members has, for each field of the order rules, the plain member that it names, if any.
	members []*member
}

func (p *protocol) eventTypeOf(pointer reflect.Type) *eventType {
	if found, ok := p.eventTypes.Load(pointer); ok {
		return found.(*eventType)
	}
	t := &eventType{pointer: pointer, rules: p.Envelopes[0]}
	if pointer != nil && pointer.Kind() == reflect.Pointer {
		t.layout = layoutOf(pointer.Elem())
		for index, rules := range p.Envelopes {
			if _, ok := rules.Kinds.ByType[pointer.Elem().Name()]; ok {
				t.envelope, t.rules = index, rules
			}
		}
		if name, ok := t.rules.Kinds.constantKind(t.layout); ok {
			t.fixedKind = t.rules.kindNamed(name, true)
		}
		for _, field := range t.rules.Order.Fields {
			t.members = append(t.members, plainMember(t.layout, field))
		}
	}
	p.eventTypes.Store(pointer, t)
	return t
}

func plainMember(l *layout, field fieldRef) *member {
	if l.form == recordForm && len(field.Arrays) == 0 && len(field.Path) == 1 {
		m := l.memberNamed(field.Path[0])
		// A nil list or map is absent only if it is optional.
		if m != nil && !m.isConstant && !m.isLenient && m.form != listForm && m.form != mapForm {
			return m
		}
	}
	return nil
}

// valueOf gives a nil event as one without members.
func (t *eventType) valueOf(event Event) wireValue {
	if v := reflect.ValueOf(event); t.layout != nil && !v.IsNil() {
		return wireValue{t.layout, v.Elem()}.unwrappedIfThere()
	}
	return wireValue{}
}

func (t *eventType) kindOf(event wireValue) *eventKind {
	if t.fixedKind != nil {
		return t.fixedKind
	}
	return t.rules.kindNamed(t.rules.Kinds.find(event))
}

func (r *kindRules) constantKind(l *layout) (string, bool) {
	head, ok := l.constantAt(r.Tag)
	if split := r.Splits[head]; ok && split != nil {
		tail, ok := l.constantAt(split)
		return head + "/" + tail, ok
	}
	return head, ok
}

func (r *kindRules) find(event wireValue) (string, bool) {
	if head, ok := r.statedTag(event); ok {
		if split := r.Splits[head]; split != nil {
			if tail, ok := event.at(split).text(); ok {
				return head + "/" + tail, true
			}
		}
		return head, true
	}
	for _, key := range r.Keys {
		if event.has(key[0]) {
			return key[1], true
		}
	}
	if len(r.Keys) == 0 && event.isThere() {
		if name := r.ByType[event.l.typ.Name()]; name != nil {
			return *name, true
		}
	}
	return "", false
}

func (r *kindRules) statedTag(event wireValue) (string, bool) {
	if len(r.Tag) == 0 {
		return "", false
	}
	tag := event.at(r.Tag)
	if text, ok := tag.text(); ok {
		return text, true
	}
	s := tag.scalar()
	name, ok := s.name()
	return name, ok && s.class != fractionScalar
}

// untaggedKind returns the kind that a member or the type of an event tells, if any.
func untaggedKind(event Event) string {
	t := protocolFor(false).eventTypeOf(reflect.TypeOf(event))
	return t.kindOf(t.valueOf(event)).name
}

// fitsAny takes patterns in which a star is any text.
func fitsAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		pieces := strings.Split(pattern, "*")
		rest, fits := strings.TrimPrefix(name, pieces[0]), strings.HasPrefix(name, pieces[0])
		// The earliest place for the text between two stars is never a wrong one.
		for i := 1; fits && i < len(pieces)-1; i++ {
			_, rest, fits = strings.Cut(rest, pieces[i])
		}
		if fits && strings.HasSuffix(rest, pieces[len(pieces)-1]) {
			return true
		}
	}
	return false
}

func contains[T comparable](items []T, wanted T) bool {
	for i := range items {
		if items[i] == wanted {
			return true
		}
	}
	return false
}

func without[T any](items []T, isDropped func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if !isDropped(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
