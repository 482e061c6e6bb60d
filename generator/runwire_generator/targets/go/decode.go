package events

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// DecodeError says why a line is not an event, and where.
type DecodeError struct {
	Pointer string
	Reason  string
}

func (e *DecodeError) Error() string {
	if e.Pointer == "" {
		return e.Reason
	}
	return e.Pointer + ": " + e.Reason
}

// A faultCode says what went wrong. Variants that fail equally deep are ranked in this order.
type faultCode int

const (
	wrongConstantCode faultCode = iota
	missingFieldCode
	otherCode
)

// A fault is a DecodeError on its way out.
type fault struct {
	DecodeError
	code faultCode
	// masked is the pointer with a star for each key of a map. It is empty if there is no such key.
	masked string
}

func newFault(code faultCode, reason string) *fault {
	return &fault{DecodeError: DecodeError{Reason: reason}, code: code}
}

func (e *fault) inside(step string) *fault {
	token := strings.ReplaceAll(strings.ReplaceAll(step, "~", "~0"), "/", "~1")
	outer := &fault{DecodeError: DecodeError{"/" + token + e.Pointer, e.Reason}, code: e.code}
	if e.masked != "" {
		outer.masked = "/" + token + e.masked
	}
	return outer
}

func (e *fault) insideMap(key string) *fault {
	outer := e.inside(key)
	outer.masked = "/*" + orElse(e.masked, e.Pointer)
	return outer
}

// Decode reads one line. The event shares no memory with it. An error is a *DecodeError.
func Decode(line []byte) (Event, error) {
	event, err := decodeEvent(line)
	if err != nil {
		return nil, &err.DecodeError
	}
	return event, nil
}

func decodeEvent(line []byte) (Event, *fault) {
	d := decoders.Get().(*decoder)
	defer d.release()
	if err := d.parse(line); err != nil {
		return nil, err
	}
	event, err := d.variant(root, d.envelope())
	if err != nil {
		return nil, err
	}
	return event.(Event), nil
}

// decodeType returns a pointer to a new value.
func decodeType(t reflect.Type, data []byte) (reflect.Value, *fault) {
	d := decoders.Get().(*decoder)
	defer d.release()
	pointer := reflect.New(t)
	if err := d.parse(data); err != nil {
		return pointer, err
	}
	return pointer, d.value(root, layoutOf(t), pointer.Elem())
}

// unmarshal replaces all of a value or, if there is an error, none of it.
func unmarshal[T any](data []byte, into *T) error {
	pointer, err := decodeType(typeOf[T](), data)
	if err != nil {
		return &err.DecodeError
	}
	*into = *pointer.Interface().(*T)
	return nil
}

type decoder struct {
	parser
	misfit
	trials, openTrials int
	outcomes           map[trial]outcome
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// largestPooled keeps one huge line from holding on to its memory.
const largestPooled = 1 << 20

func (d *decoder) release() {
	if len(d.data) <= largestPooled {
		d.data, d.misfit, d.outcomes = nil, misfit{}, nil
		decoders.Put(d)
	}
}

func (d *decoder) value(n node, l *layout, v reflect.Value) *fault {
	switch k := d.kind(n); l.form {
	case stringForm:
		if k != stringKind {
			return d.refuse("string", n)
		}
		v.SetString(string(d.content(n)))
		d.doubtUnlisted(l, v)
	case numberForm:
		err := d.number(n, v)
		d.doubtUnlisted(l, v)
		return err
	case boolForm:
		if k != booleanKind {
			return d.refuse("boolean", n)
		}
		v.SetBool(d.text(n)[0] == 't')
	case nullForm:
		if k != nullKind {
			return d.refuse("null", n)
		}
	case rawForm:
		v.SetBytes(d.keepRaw(n))
	case pointerForm:
		if k != nullKind {
			return d.present(n, l, v)
		}
	case nullableForm:
		v.Field(nullablePresent).SetBool(true)
		return d.value(n, l.inner, v.Field(nullableValue))
	case customaryForm:
		if !d.attempt(n, l.inner, v.Field(fittingValue)) {
			v.Field(rawValue).SetBytes(d.keepRaw(n))
		}
	case looseForm:
		if kindNames[k] == l.inner.inner.kindName() {
			return d.present(n, l.inner, v.Field(fittingValue))
		}
		v.Field(rawValue).SetBytes(d.keepRaw(n))
	case listForm, tupleForm:
		if k != arrayKind {
			return d.refuse("array", n)
		} else if l.form == tupleForm {
			return d.tuple(n, l, v)
		}
		return d.items(n+1, 0, d.count(n), l, v)
	case mapForm, recordForm:
		if k != objectKind {
			return d.refuse("object", n)
		} else if l.form == recordForm {
			return d.record(n, l, v)
		}
		v.Set(reflect.MakeMap(v.Type()))
		var few [16]node
		return d.entries(d.sortMembers(n, l, nil, few[:0]), l, v)
	case unionForm:
		picked, err := d.variant(n, l.union.selection)
		if err == nil {
			l.union.set(v, picked)
		}
		return err
	case choiceForm:
		return d.choice(n, l, v)
	}
	return nil
}

func (d *decoder) doubtUnlisted(l *layout, v reflect.Value) {
	if l.known != nil && !l.known[enumKey(v)] {
		d.doubts++
	}
}

// present fills a value whose nil stands for "absent", and so cannot stand for null.
func (d *decoder) present(n node, l *layout, v reflect.Value) *fault {
	if l.form != pointerForm {
		return d.value(n, l, v)
	}
	pointer := l.inner.new()
	v.Set(pointer)
	return d.value(n, l.inner, pointer.Elem())
}

func (d *decoder) number(n node, v reflect.Value) *fault {
	k, text := d.kind(n), d.text(n)
	if k != integerKind && k != numberKind {
		if v.CanFloat() {
			return d.refuse("number", n)
		}
		return d.refuse("integer", n)
	}
	double := d.double(n)
	isExact := math.Abs(double) < 1<<53
	var digits string
	switch {
	case v.CanFloat() && (k == numberKind || isExact || strconv.FormatFloat(double, 'f', 0, 64) == string(text)):
		v.SetFloat(double)
		return nil
	case k == numberKind && double != math.Trunc(double):
		return d.refuse("integer", n)
	case isExact && v.CanInt():
		v.SetInt(int64(double))
		return nil
	case isExact && v.CanUint() && double >= 0:
		v.SetUint(uint64(double))
		return nil
	case k == numberKind && len(text) <= 17: // So few digits come back from a double as they were.
		digits = strconv.FormatFloat(double, 'f', -1, 64)
	default:
		digits = string(text)
	}
	if signed, err := strconv.ParseInt(digits, 10, 64); err == nil && v.CanInt() {
		v.SetInt(signed)
	} else if unsigned, err := strconv.ParseUint(digits, 10, 64); err == nil && v.CanUint() {
		v.SetUint(unsigned)
	} else {
		return newFault(otherCode, "the integer does not fit in "+v.Kind().String())
	}
	return nil
}

// attempt reads a value that is valid whether or not it fits, and tells whether it did.
func (d *decoder) attempt(n node, l *layout, v reflect.Value) bool {
	before := d.misfit
	err := d.present(n, l, v)
	if d.doubts = before.doubts; err != nil {
		d.unlisted = before.unlisted
		v.Set(reflect.Zero(v.Type()))
	}
	return err == nil
}

// sortMembers puts the values that a layout names at their positions, and lists the other keys.
func (d *decoder) sortMembers(n node, l *layout, values, others []node) []node {
	at := 0
	for key, end := n+1, d.next(n); key < end; key = d.next(key + 1) {
		// Members mostly come in the order of the schema.
		if name := d.content(key); at == len(l.members) || l.members[at].name != string(name) {
			position, isNamed := l.positions[string(name)]
			if !isNamed {
				others = append(others, key)
				continue
			}
			at = position
		}
		values[at] = key + 1
		at++
	}
	return others
}

func (d *decoder) record(n node, l *layout, v reflect.Value) *fault {
	// The usual object is sorted on the stack.
	var fewValues [32]node
	var fewOthers [8]node
	values := append(fewValues[:0], make([]node, len(l.members))...)
	others := d.sortMembers(n, l, values, fewOthers[:0])
	for i, value := range values {
		switch m := &l.members[i]; {
		case value == missing && !m.isRequired && !m.isConstant:
		case !m.isLenient:
			if err := d.member(value, m, v); err != nil {
				return err.inside(m.name)
			}
		case value != missing && !d.attempt(value, m.layout, m.of(v)):
			if err := d.entries([]node{value - 1}, l.rest.layout, l.rest.of(v)); err != nil {
				return err
			}
		}
	}
	if l.isUnlisted {
		d.doubts++
	}
	if len(others) == 0 {
		return nil
	}
	extra := l.rest.of(v)
	err := d.entries(others, l.rest.layout, extra)
	if l.isClosed {
		d.doubts += extra.Len()
	}
	return err
}

// entries adds members to a map. Of two with one name, only the last is read.
func (d *decoder) entries(keys []node, l *layout, v reflect.Value) *fault {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	d.unlisted += len(keys)
	if raws, ok := rawMap(l, v); ok {
		for _, key := range keys {
			raws[string(d.content(key))] = d.keepRaw(key + 1)
		}
		return nil
	}
	var firstFault *fault
	name, value := reflect.New(l.typ.Key()).Elem(), l.inner.new().Elem()
	for i := len(keys) - 1; i >= 0; i-- {
		if name.SetString(string(d.content(keys[i]))); v.MapIndex(name).IsValid() {
			continue
		}
		if err := d.value(keys[i]+1, l.inner, value); err != nil {
			firstFault = err.insideMap(name.String())
		}
		v.SetMapIndex(name, value)
		value.Set(reflect.Zero(l.inner.typ))
	}
	return firstFault
}

func (d *decoder) member(n node, m *member, owner reflect.Value) *fault {
	switch {
	case n == missing && m.isRequired:
		return newFault(missingFieldCode, "a required field is missing")
	case n == missing && m.isConstant:
		m.of(owner).SetBool(true)
		return nil
	case m.isConstant && (d.kind(n) != stringKind || string(d.content(n)) != m.constant):
		return newFault(wrongConstantCode, d.refuse(strconv.Quote(m.constant), n).Reason)
	case m.isConstant:
		return nil
	}
	if m.only != "" {
		if name, isTag := d.tagName(n); isTag && string(name) != m.only {
			d.doubts++
		}
	}
	if m.isRequired {
		return d.value(n, m.layout, m.of(owner))
	}
	return d.present(n, m.layout, m.of(owner))
}

func (d *decoder) tuple(n node, l *layout, v reflect.Value) *fault {
	count, fixed := d.count(n), len(l.members)
	switch {
	case count < fixed && l.members[count].isRequired:
		return newFault(otherCode, "expected more than "+strconv.Itoa(count)+" items")
	case count > fixed && l.rest == nil:
		return newFault(otherCode, "expected at most "+strconv.Itoa(fixed)+" items")
	case count > fixed:
		item := n + 1
		for range l.members {
			item = d.next(item)
		}
		if err := d.items(item, fixed, count-fixed, l.rest.layout, l.rest.of(v)); err != nil {
			return err
		}
	}
	for i, item := 0, n+1; i < count && i < fixed; i, item = i+1, d.next(item) {
		if err := d.member(item, &l.members[i], v); err != nil {
			return err.inside(strconv.Itoa(i))
		}
	}
	return nil
}

// items fills a slice. The first item has the index start in its array.
func (d *decoder) items(item node, start, count int, l *layout, v reflect.Value) *fault {
	v.Set(reflect.MakeSlice(l.typ, count, count))
	for i := 0; i < count; i, item = i+1, d.next(item) {
		if err := d.value(item, l.inner, v.Index(i)); err != nil {
			return err.inside(strconv.Itoa(start + i))
		}
	}
	return nil
}

func orElse(text, otherwise string) string {
	if text == "" {
		return otherwise
	}
	return text
}
