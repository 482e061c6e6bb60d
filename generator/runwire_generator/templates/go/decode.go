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
	e.Pointer = "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step) + e.Pointer
	return e
}

// Decode reads one line. The event shares no memory with it. An error is a *DecodeError.
func Decode(line []byte) (Event, error) {
	var event Event
	root, err := parse(line)
	if err == nil {
		err = decodeUnion(root, envelopeOf(root), reflect.ValueOf(&event).Elem())
	}
	if err != nil {
		return nil, err
	}
	return event, nil
}

func envelopeOf(root *node) selection {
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
		if root.members[e.tag] != nil {
			return e.selection
		}
	}
	return envelopes[0].selection
}

func refuse(expected string, n *node) *DecodeError {
	return &DecodeError{Reason: "expected " + expected + ", got " + n.kind}
}

func (n *node) raw() json.RawMessage {
	return append(json.RawMessage(nil), n.text...)
}

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "string",
	reflect.Bool:   "boolean",
	reflect.Slice:  "array",
	reflect.Map:    "object",
}

func decode(n *node, v reflect.Value) *DecodeError {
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
	case reflect.Bool:
		v.SetBool(n.text[0] == 't')
	case reflect.Pointer:
		if n.kind != "null" {
			return decodePresent(n, v)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
		for i, item := range n.items {
			if err := decode(item, v.Index(i)); err != nil {
				return err.inside(strconv.Itoa(i))
			}
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for key, member := range n.members {
			value := reflect.New(v.Type().Elem()).Elem()
			if err := decode(member, value); err != nil {
				return err.inside(key)
			}
			v.SetMapIndex(reflect.ValueOf(key), value)
		}
	case reflect.Interface:
		return decodeUnion(n, unions[v.Type()], v)
	case reflect.Struct:
		return decodeStruct(n, v)
	default:
		return decodeNumber(n, v)
	}
	return nil
}

// decodePresent fills a value whose nil stands for "absent", and so cannot stand for null.
func decodePresent(n *node, v reflect.Value) *DecodeError {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	return decode(n, v)
}

func decodeNumber(n *node, v reflect.Value) *DecodeError {
	text := string(n.text)
	double, _ := strconv.ParseFloat(text, 64)
	isExact := math.Abs(double) < 1<<53
	switch {
	case v.CanFloat() && n.kind != "number" && n.kind != "integer":
		return refuse("number", n)
	case v.CanFloat() && (n.kind == "number" || isExact):
		v.SetFloat(double)
		return nil
	case n.kind != "integer" && (n.kind != "number" || double != math.Trunc(double)):
		return refuse("integer", n)
	case isExact:
		text = strconv.FormatInt(int64(double), 10)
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

func decodeUnion(n *node, s selection, v reflect.Value) *DecodeError {
	if tag := n.members[s.tag]; tag != nil && tag.kind == "string" {
		if chosen, ok := s.variants[unquote(tag.text)]; ok {
			return decodeUnion(n, chosen, v)
		}
	}
	target := reflect.New(s.target)
	v.Set(target)
	return decodeStruct(n, target.Elem())
}

func decodeStruct(n *node, v reflect.Value) *DecodeError {
	switch t := v.Type(); {
	case t == nullType && n.kind != "null":
		return refuse("null", n)
	case t == nullType:
		return nil
	case t.Implements(nullableType):
		v.FieldByName("Present").SetBool(true)
		return decode(n, v.FieldByName("Value"))
	case t.Implements(customaryType):
		if decodePresent(n, v.FieldByName("Value")) != nil {
			v.Set(reflect.Zero(t))
			v.FieldByName("Raw").SetBytes(n.raw())
		}
		return nil
	}
	l := layoutOf(v.Type())
	if len(l.options) > 0 {
		return decodeChoice(n, l, v)
	}
	if n.kind != "object" {
		return refuse("object", n)
	}
	for _, m := range l.members {
		if err := decodeMember(n.members[m.name], m, v); err != nil {
			return err.inside(m.name)
		}
	}
	extra := Extra{}
	for name, member := range n.members {
		if !l.named[name] {
			extra[name] = member.raw()
		}
	}
	if len(extra) > 0 {
		v.FieldByName("Extra").Set(reflect.ValueOf(extra))
	}
	return nil
}

func decodeMember(n *node, m member, owner reflect.Value) *DecodeError {
	switch {
	case n == nil && m.isRequired:
		return &DecodeError{Reason: "a required field is missing"}
	case m.isConstant && (n.kind != "string" || unquote(n.text) != m.constant):
		return refuse(strconv.Quote(m.constant), n)
	case n == nil || m.isConstant:
		return nil
	case m.isRequired:
		return decode(n, owner.FieldByIndex(m.index))
	}
	return decodePresent(n, owner.FieldByIndex(m.index))
}

func decodeChoice(n *node, l *layout, v reflect.Value) *DecodeError {
	sibling := map[string]string{"integer": "number", "number": "integer"}[n.kind]
	for _, kind := range []string{n.kind, sibling} {
		if index, ok := l.options[kind]; ok {
			return decodePresent(n, v.Field(index))
		}
	}
	kinds := make([]string, len(l.options))
	for kind, index := range l.options {
		kinds[index] = kind
	}
	return refuse(strings.Join(kinds, " or "), n)
}
