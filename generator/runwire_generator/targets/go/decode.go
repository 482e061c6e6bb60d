package events

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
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

func (e *DecodeError) inside(step string) *DecodeError {
	token := strings.ReplaceAll(strings.ReplaceAll(step, "~", "~0"), "/", "~1")
	return &DecodeError{"/" + token + e.Pointer, e.Reason}
}

// Decode reads one line. The event shares no memory with it. An error is a *DecodeError.
func Decode(line []byte) (Event, error) {
	var event Event
	root, err := parse(line)
	if err == nil {
		err = new(decoder).union(root, envelopeOf(root), reflect.ValueOf(&event).Elem())
	}
	if err != nil {
		return nil, err
	}
	return event, nil
}

// unmarshal replaces all of a value or, if there is an error, none of it.
func unmarshal[T any](data []byte, into *T) error {
	var value T
	root, err := parse(data)
	if err == nil {
		err = new(decoder).value(root, reflect.ValueOf(&value).Elem())
	}
	if err != nil {
		return err
	}
	*into = value
	return nil
}

type decoder struct {
	// doubts counts what was kept although a closed list or object does not allow it.
	doubts   int
	outcomes map[trial]outcome
}

func refuse(expected string, n *node) *DecodeError {
	return &DecodeError{Reason: "expected " + expected + ", got " + n.kind}
}

func (n *node) raw() json.RawMessage {
	return append(json.RawMessage(nil), n.text...)
}

func (d *decoder) value(n *node, v reflect.Value) *DecodeError {
	if v.Type() == rawType {
		v.SetBytes(n.raw())
		return nil
	}
	if expected, ok := jsonKinds[v.Kind()]; ok && n.kind != expected {
		return refuse(expected, n)
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(unquote(n.text))
		d.doubtUnlisted(v)
	case reflect.Bool:
		v.SetBool(n.text[0] == 't')
	case reflect.Pointer:
		if n.kind != "null" {
			return d.present(n, v)
		}
	case reflect.Slice:
		return d.items(n.items, 0, v)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for key, member := range n.members {
			if err := d.entry(key, member, v); err != nil {
				return err.inside(key)
			}
		}
	case reflect.Interface:
		return d.union(n, unions[v.Type()], v)
	case reflect.Struct:
		return d.structure(n, v)
	default:
		defer d.doubtUnlisted(v)
		return decodeNumber(n, v)
	}
	return nil
}

func (d *decoder) doubtUnlisted(v reflect.Value) {
	if known := enums[v.Type()]; known != nil && !known[v.Interface()] {
		d.doubts++
	}
}

// present fills a value whose nil stands for "absent", and so cannot stand for null.
func (d *decoder) present(n *node, v reflect.Value) *DecodeError {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	return d.value(n, v)
}

func decodeNumber(n *node, v reflect.Value) *DecodeError {
	text := string(n.text)
	double, _ := strconv.ParseFloat(text, 64)
	isExact := math.Abs(double) < 1<<53
	switch {
	case v.CanFloat() && n.kind != "number" && n.kind != "integer":
		return refuse("number", n)
	case v.CanFloat() && (n.kind == "number" || isExact || strconv.FormatFloat(double, 'f', 0, 64) == text):
		v.SetFloat(double)
		return nil
	case n.kind != "integer" && (n.kind != "number" || double != math.Trunc(double)):
		return refuse("integer", n)
	case isExact:
		text = strconv.FormatInt(int64(double), 10)
	case n.kind == "number" && len(text) <= 17: // So few digits come back from a double as they were.
		text = strconv.FormatFloat(double, 'f', -1, 64)
	}
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil && v.CanInt() {
		v.SetInt(signed)
	} else if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil && v.CanUint() {
		v.SetUint(unsigned)
	} else {
		return &DecodeError{Reason: "the integer does not fit in " + v.Kind().String()}
	}
	return nil
}

func (d *decoder) structure(n *node, v reflect.Value) *DecodeError {
	switch t := v.Type(); {
	case t == nullType && n.kind != "null":
		return refuse("null", n)
	case t == nullType:
		return nil
	case t.Implements(nullableType):
		v.FieldByName("Present").SetBool(true)
		return d.value(n, v.FieldByName("Value"))
	case t.Implements(looseType) && n.kind == jsonKindOf(t.Field(0).Type.Elem()):
		return d.present(n, v.FieldByName("Value"))
	case t.Implements(looseType) || t.Implements(customaryType):
		if t.Implements(looseType) || !d.attempt(n, v.FieldByName("Value")) {
			v.FieldByName("Raw").SetBytes(n.raw())
		}
		return nil
	}
	switch l := layoutOf(v.Type()); {
	case l.options != nil:
		return d.choice(n, l, v)
	case l.items != nil:
		return d.tuple(n, l, v)
	default:
		return d.record(n, l, v)
	}
}

// attempt reads a value that is valid whether or not it fits, and tells whether it did.
func (d *decoder) attempt(n *node, v reflect.Value) bool {
	before := d.doubts
	err := d.present(n, v)
	if d.doubts = before; err != nil {
		v.Set(reflect.Zero(v.Type()))
	}
	return err == nil
}

func (d *decoder) record(n *node, l *layout, v reflect.Value) *DecodeError {
	if n.kind != "object" {
		return refuse("object", n)
	}
	extra, count := v.FieldByIndex(l.rest), 0
	for _, m := range l.members {
		member := n.members[m.name]
		if member != nil {
			count++
		}
		var err *DecodeError
		if !m.isLenient {
			err = d.member(member, m, v)
		} else if member != nil && !d.attempt(member, v.FieldByIndex(m.index)) {
			err = d.entry(m.name, member, extra)
		}
		if err != nil {
			return err.inside(m.name)
		}
	}
	if l.isUnlisted {
		d.doubts++
	}
	if count == len(n.members) {
		return nil
	}
	for name, member := range n.members {
		if !l.named[name] {
			if err := d.entry(name, member, extra); err != nil {
				return err.inside(name)
			}
		}
	}
	if l.isClosed {
		d.doubts += extra.Len()
	}
	return nil
}

func (d *decoder) entry(key string, n *node, entries reflect.Value) *DecodeError {
	if entries.IsNil() {
		entries.Set(reflect.MakeMap(entries.Type()))
	}
	value := reflect.New(entries.Type().Elem()).Elem()
	err := d.value(n, value)
	entries.SetMapIndex(reflect.ValueOf(key), value)
	return err
}

func (d *decoder) member(n *node, m member, owner reflect.Value) *DecodeError {
	switch {
	case n == nil && m.isRequired:
		return &DecodeError{Reason: "a required field is missing"}
	case n == nil && m.isConstant:
		owner.FieldByIndex(m.index).SetBool(true)
		return nil
	case m.isConstant && (n.kind != "string" || unquote(n.text) != m.constant):
		return refuse(strconv.Quote(m.constant), n)
	case n == nil || m.isConstant:
		return nil
	}
	if m.only != "" {
		if name, isTag := tagName(n); isTag && name != m.only {
			d.doubts++
		}
	}
	if m.isRequired {
		return d.value(n, owner.FieldByIndex(m.index))
	}
	return d.present(n, owner.FieldByIndex(m.index))
}

func (d *decoder) tuple(n *node, l *layout, v reflect.Value) *DecodeError {
	count := len(n.items)
	switch {
	case n.kind != "array":
		return refuse("array", n)
	case count < len(l.items) && l.items[count].isRequired:
		return &DecodeError{Reason: "expected more than " + strconv.Itoa(count) + " items"}
	case count > len(l.items) && l.rest == nil:
		return &DecodeError{Reason: "expected at most " + strconv.Itoa(len(l.items)) + " items"}
	case count > len(l.items):
		if err := d.items(n.items, len(l.items), v.FieldByIndex(l.rest)); err != nil {
			return err
		}
	}
	for i := 0; i < count && i < len(l.items); i++ {
		if err := d.member(n.items[i], l.items[i], v); err != nil {
			return err.inside(strconv.Itoa(i))
		}
	}
	return nil
}

func (d *decoder) items(items []*node, start int, v reflect.Value) *DecodeError {
	v.Set(reflect.MakeSlice(v.Type(), len(items)-start, len(items)-start))
	for i, item := range items[start:] {
		if err := d.value(item, v.Index(i)); err != nil {
			return err.inside(strconv.Itoa(start + i))
		}
	}
	return nil
}
