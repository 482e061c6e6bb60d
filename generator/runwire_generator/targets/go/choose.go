package events

import (
	"math"
	"reflect"
	"strconv"
	"strings"
)

// A selection is a struct, the first of some selections that fits, or a tag that picks among them.
type selection struct {
	target           reflect.Type
	candidates       []*selection
	tag              []string
	variants         map[string]*selection
	absent, unlisted *selection
}

type variant struct {
	name string
	*selection
}

type envelope struct {
	required []string
	*selection
}

var (
	unions     = map[reflect.Type]*selection{}
	enums      = map[reflect.Type]map[any]bool{}
	envelopes  []envelope
	nonObjects *selection
)

func is[T any]() *selection {
	return &selection{target: typeOf[T]()}
}

func first(candidates ...*selection) *selection {
	return &selection{candidates: candidates}
}

func when(name string, s *selection) variant {
	return variant{name, s}
}

func by(tag []string, absent, unlisted *selection, variants ...variant) *selection {
	s := &selection{tag: tag, variants: map[string]*selection{}, absent: absent, unlisted: unlisted}
	for _, v := range variants {
		s.variants[v.name] = v.selection
	}
	return s
}

func addUnion[T any](s *selection) {
	unions[typeOf[T]()] = s
}

func addEnum[T any](values ...T) {
	known := map[any]bool{}
	for _, value := range values {
		known[value] = true
	}
	enums[typeOf[T]()] = known
}

func addEnvelope(required []string, s *selection) {
	envelopes = append(envelopes, envelope{required, s})
}

func envelopeOf(root *node) *selection {
	if nonObjects != nil && (root.kind != "object" || envelopes == nil) {
		return nonObjects
	}
	for _, e := range envelopes {
		fits := true
		for _, name := range e.required {
			fits = fits && root.members[name] != nil
		}
		if fits {
			return e.selection
		}
	}
	for _, e := range envelopes {
		if e.tag != nil && root.members[e.tag[0]] != nil {
			return e.selection
		}
	}
	return envelopes[0].selection
}

// tagName returns the name that a value has as a tag, if it can be one.
func tagName(n *node) (string, bool) {
	switch n.kind {
	case "string":
		return unquote(n.text), true
	case "boolean":
		return string(n.text), true
	case "integer", "number":
		double, _ := strconv.ParseFloat(string(n.text), 64)
		return strconv.FormatInt(int64(double), 10), double == math.Trunc(double)
	}
	return "", false
}

func (s *selection) byTag(n *node) *selection {
	for _, step := range s.tag {
		if n = n.members[step]; n == nil {
			return s.absent
		}
	}
	name, isTag := tagName(n)
	if !isTag {
		return s.absent
	}
	if listed := s.variants[name]; listed != nil {
		return listed
	}
	return s.unlisted
}

// union fills an interface with a pointer to the struct that a selection picks.
func (d *decoder) union(n *node, s *selection, v reflect.Value) *DecodeError {
	switch {
	case s.tag != nil:
		return d.union(n, s.byTag(n), v)
	case s.candidates != nil:
		return d.firstFit(trial{s, v.Type(), n}, len(s.candidates), v, func(i int, into reflect.Value) *DecodeError {
			return d.union(n, s.candidates[i], into)
		})
	}
	target := reflect.New(s.target)
	v.Set(target)
	return d.structure(n, target.Elem())
}

func (d *decoder) choice(n *node, l *layout, v reflect.Value) *DecodeError {
	sibling := map[string]string{"integer": "number", "number": "integer"}[n.kind]
	var fitting []member
	var kinds []string
	for _, option := range l.options {
		if option.name == n.kind || option.name == sibling {
			fitting = append(fitting, option)
		} else if !strings.Contains(strings.Join(kinds, " "), option.name) {
			kinds = append(kinds, option.name)
		}
	}
	if fitting == nil {
		return refuse(strings.Join(kinds, " or "), n)
	}
	return d.firstFit(trial{nil, v.Type(), n}, len(fitting), v, func(i int, into reflect.Value) *DecodeError {
		return d.member(n, fitting[i], into)
	})
}

type trial struct {
	among *selection
	into  reflect.Type
	value *node
}

type outcome struct {
	result reflect.Value
	doubts int
	err    *DecodeError
}

// firstFit takes the first candidate that reads without a doubt, or else the one with the fewest.
// It remembers each outcome, since trying nested unions again would take exponential time.
func (d *decoder) firstFit(t trial, count int, v reflect.Value, try func(int, reflect.Value) *DecodeError) *DecodeError {
	if count == 1 {
		return try(0, v)
	}
	before := d.doubts
	best, isKnown := d.outcomes[t]
	for i := 0; i < count && !isKnown; i++ {
		d.doubts = 0
		next := outcome{result: reflect.New(v.Type()).Elem()}
		next.err = try(i, next.result)
		if next.doubts = d.doubts; i == 0 || next.isBetterThan(best) {
			best = next
		}
		isKnown = best.err == nil && best.doubts == 0
	}
	if d.outcomes == nil {
		d.outcomes = map[trial]outcome{}
	}
	d.outcomes[t], d.doubts = best, before+best.doubts
	if best.err == nil {
		v.Set(best.result)
	}
	return best.err
}

// The variant that got furthest is likeliest to be the one that was meant.
func (e *DecodeError) progress() int {
	stage := 2
	if strings.HasPrefix(e.Reason, `expected "`) {
		stage = 0
	} else if strings.HasSuffix(e.Reason, "missing") {
		stage = 1
	}
	return 3*strings.Count(e.Pointer, "/") + stage
}

func (o outcome) isBetterThan(other outcome) bool {
	if o.err != nil {
		return other.err != nil && o.err.progress() > other.err.progress()
	}
	return other.err != nil || o.doubts < other.doubts
}
