package events

import (
	"reflect"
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

type union struct {
	*selection
	// set fills the interface. reflect would compare the methods of the two types each time.
	set func(v reflect.Value, variant any)
}

type envelope struct {
	required []string
	*selection
}

var (
	unions     = map[reflect.Type]*union{}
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
	unions[typeOf[T]()] = &union{s, func(v reflect.Value, variant any) {
		*v.Addr().Interface().(*T) = variant.(T)
	}}
}

func addEnum[T any](values ...T) {
	known := map[any]bool{}
	for _, value := range values {
		known[enumKey(reflect.ValueOf(value))] = true
	}
	enums[typeOf[T]()] = known
}

func enumKey(v reflect.Value) any {
	if v.CanInt() {
		return v.Int()
	}
	return v.String()
}

func addEnvelope(required []string, s *selection) {
	envelopes = append(envelopes, envelope{required, s})
}

func (d *decoder) envelope() *selection {
	if nonObjects != nil && (d.kind(root) != objectKind || envelopes == nil) {
		return nonObjects
	}
	if len(envelopes) == 1 {
		return envelopes[0].selection
	}
	for _, e := range envelopes {
		fits := true
		for _, name := range e.required {
			fits = fits && d.lookUp(root, name) != missing
		}
		if fits {
			return e.selection
		}
	}
	for _, e := range envelopes {
		if e.tag != nil && d.lookUp(root, e.tag[0]) != missing {
			return e.selection
		}
	}
	return envelopes[0].selection
}

func (d *decoder) byTag(n node, s *selection) *selection {
	for _, step := range s.tag {
		if n = d.lookUp(n, step); n == missing {
			return s.absent
		}
	}
	name, isTag := d.tagName(n)
	if !isTag {
		return s.absent
	}
	if listed := s.variants[string(name)]; listed != nil {
		return listed
	}
	return s.unlisted
}

// variant returns a pointer to the struct that a selection picks.
func (d *decoder) variant(n node, s *selection) (any, *fault) {
	switch {
	case s.tag != nil:
		return d.variant(n, d.byTag(n, s))
	case s.candidates != nil:
		return d.firstFit(trial{s, n}, len(s.candidates), func(i int) (any, *fault) {
			return d.variant(n, s.candidates[i])
		})
	}
	target := reflect.New(s.target)
	return target.Interface(), d.value(n, layoutOf(s.target), target.Elem())
}

func (d *decoder) choice(n node, l *layout, v reflect.Value) *fault {
	options := l.optionsFor[d.kind(n)]
	switch len(options) {
	case 0:
		return d.refuse(l.optionNames(), n)
	case 1:
		return d.member(n, options[0], v)
	}
	best, err := d.firstFit(trial{l, n}, len(options), func(i int) (any, *fault) {
		into := l.new()
		return into.Interface(), d.member(n, options[i], into.Elem())
	})
	if err == nil {
		v.Set(reflect.ValueOf(best).Elem())
	}
	return err
}

type trial struct {
	// among is a selection, or the layout of a choice.
	among any
	value node
}

// A misfit says how badly a variant that reads a value fits it. Doubts weigh more.
type misfit struct {
	// doubts counts what was kept although a closed list or object does not allow it.
	doubts int
	// unlisted counts the members that no field took. Maps and raw JSON have no fields.
	unlisted int
}

type outcome struct {
	result any
	misfit
	err *fault
}

// firstFit takes the candidate with the fewest doubts: among those, the one that lists most of the
// members present at every depth, and then the first. It remembers an outcome that took further
// trials, since repeating those would take exponential time.
func (d *decoder) firstFit(t trial, count int, try func(int) (any, *fault)) (any, *fault) {
	d.trials++
	d.openTrials++
	before, trials := d.misfit, d.trials
	best, isKnown := d.outcomes[t]
	for i := 0; i < count && !isKnown; i++ {
		d.misfit = misfit{}
		var next outcome
		next.result, next.err = try(i)
		if next.misfit = d.misfit; i == 0 || next.isBetterThan(best) {
			best = next
		}
		isKnown = best.err == nil && best.misfit == misfit{}
	}
	d.openTrials--
	if d.trials != trials {
		if d.outcomes == nil {
			d.outcomes = map[trial]outcome{}
		}
		d.outcomes[t] = best
	}
	d.misfit = misfit{before.doubts + best.doubts, before.unlisted + best.unlisted}
	return best.result, best.err
}

// keepRaw copies a value that gets no type, so that no member inside it is listed.
func (d *decoder) keepRaw(n node) []byte {
	if d.openTrials > 0 {
		for inner := n; inner < d.next(n); inner++ {
			if d.kind(inner) == objectKind {
				d.unlisted += d.count(inner) / 2 // Keys and values.
			}
		}
	}
	return d.raw(n)
}

// The variant that got furthest is likeliest to be the one that was meant.
func (e *fault) progress() int {
	const codes = int(otherCode) + 1
	return codes*strings.Count(e.Pointer, "/") + int(e.code)
}

func (o outcome) isBetterThan(other outcome) bool {
	if o.err != nil {
		return other.err != nil && o.err.progress() > other.err.progress()
	}
	if other.err == nil && o.doubts == other.doubts {
		return o.unlisted < other.unlisted
	}
	return other.err != nil || o.doubts < other.doubts
}
