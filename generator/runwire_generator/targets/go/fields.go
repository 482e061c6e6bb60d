package events

import (
	"encoding/json"
	"reflect"
	"strconv"
)

// A wireValue is a part of a decoded event, seen as the JSON that it stands for. So at("usage",
// "input_tokens") finds the same value in a struct, a map, an Extra or raw JSON, and nothing is
// encoded to get it. The zero wireValue is what is absent or null.
type wireValue struct {
	l *layout
	v reflect.Value
}

var (
	stringLayout = &layout{typ: typeOf[string](), form: stringForm}
	rawLayout    = &layout{typ: typeOf[json.RawMessage](), form: rawForm}
)

func (w wireValue) isThere() bool { return w.l != nil }

// unwrapped looks through pointers, unions, choices and wrappers.
func (w wireValue) unwrapped() wireValue {
	l, v := w.l, w.v
	for {
		switch l.form {
		case nullForm:
			return wireValue{}
		case rawForm:
			if text := trimBlanks(v.Bytes()); len(text) == 0 || text[0] == 'n' {
				return wireValue{}
			}
			return wireValue{l, v}
		case pointerForm, unionForm:
			if v.IsNil() {
				return wireValue{}
			}
			if v = v.Elem(); l.form == pointerForm {
				l = l.inner
			} else {
				l = layoutOf(v.Type())
			}
		case nullableForm:
			l, v = l.inner, v.Field(nullableValue)
		case customaryForm, looseForm:
			if fitting := v.Field(fittingValue); fitting.IsNil() {
				l, v = rawLayout, v.Field(rawValue)
			} else {
				l, v = l.inner, fitting
			}
		case choiceForm:
			option := 0
			for option < len(l.members) && v.Field(option).IsZero() {
				option++
			}
			if option == len(l.members) {
				return wireValue{}
			}
			l, v = l.members[option].layout, v.Field(option)
		default:
			return wireValue{l, v}
		}
	}
}

// at follows names and indexes.
func (w wireValue) at(steps []string) wireValue {
	for i, step := range steps {
		if !w.isThere() {
			break
		}
		if w.l.form == rawForm {
			return rawAt(w.v.Bytes(), steps[i:]).unwrappedIfThere()
		}
		w = w.child(step).unwrappedIfThere()
	}
	return w
}

func (w wireValue) unwrappedIfThere() wireValue {
	if w.l == nil || w.l.form <= boolForm || w.l.form == recordForm {
		return w
	}
	return w.unwrapped()
}

// has tells whether an object has a member, even a null one.
func (w wireValue) has(name string) bool {
	return w.isThere() && w.child(name).isThere()
}

// child returns a member or an item, still wrapped.
func (w wireValue) child(step string) wireValue {
	switch w.l.form {
	case recordForm:
		if m := w.l.memberNamed(step); m != nil {
			switch field := m.of(w.v); {
			case m.isConstant && (m.isRequired || !field.Bool()):
				return wireValue{stringLayout, reflect.ValueOf(&m.constant).Elem()}
			case !m.isConstant && (m.isRequired || !field.IsZero()):
				return wireValue{m.layout, field}
			case !m.isLenient:
				return wireValue{}
			}
		}
		return entryOf(w.l.rest.layout, w.l.rest.of(w.v), step)
	case mapForm:
		return entryOf(w.l, w.v, step)
	case rawForm:
		return rawAt(w.v.Bytes(), []string{step})
	case listForm, tupleForm:
		if index, err := strconv.ParseUint(step, 10, 31); err == nil {
			return w.item(int(index))
		}
	}
	return wireValue{}
}

func entryOf(l *layout, v reflect.Value, name string) wireValue {
	if v.IsNil() {
		return wireValue{}
	}
	if raws, ok := rawMap(l, v); ok {
		if raw, ok := raws[name]; ok {
			return wireValue{rawLayout, reflect.ValueOf(raw)}
		}
	} else if entry := v.MapIndex(reflect.ValueOf(name).Convert(l.typ.Key())); entry.IsValid() {
		return wireValue{l.inner, entry}
	}
	return wireValue{}
}

// item returns an item of a list or a tuple, still wrapped.
func (w wireValue) item(index int) wireValue {
	l, v := w.l, w.v
	if l.form == tupleForm {
		if index < len(l.members) {
			if m := &l.members[index]; m.isRequired || !m.of(v).IsZero() {
				return wireValue{m.layout, m.of(v)}
			}
			return wireValue{}
		}
		if l.rest == nil {
			return wireValue{}
		}
		l, v, index = l.rest.layout, l.rest.of(v), index-len(l.members)
	}
	if index >= v.Len() {
		return wireValue{}
	}
	return wireValue{l.inner, v.Index(index)}
}

// eachItem visits the items of an array. Anything else has none.
func (w wireValue) eachItem(visit func(wireValue)) {
	switch {
	case !w.isThere():
	case w.l.form == listForm || w.l.form == tupleForm:
		for i := 0; ; i++ {
			item := w.item(i)
			if !item.isThere() {
				return
			}
			visit(item.unwrapped())
		}
	case w.l.form == rawForm:
		d := decoders.Get().(*decoder)
		defer d.release()
		if d.index(w.v.Bytes()) && d.kind(root) == arrayKind {
			for item := root + 1; item < d.next(root); item = d.next(item) {
				visit(wireValue{rawLayout, reflect.ValueOf(d.text(item))}.unwrapped())
			}
		}
	}
}

func rawAt(text []byte, steps []string) wireValue {
	d := decoders.Get().(*decoder)
	defer d.release()
	if !d.index(text) {
		return wireValue{}
	}
	n := root
	for _, step := range steps {
		if n = d.child(n, step); n == missing {
			return wireValue{}
		}
	}
	return wireValue{rawLayout, reflect.ValueOf(d.text(n))}
}

// text returns what a string holds, and whether the value is one.
func (w wireValue) text() (string, bool) {
	if w.isThere() && w.l.form == stringForm {
		return w.v.String(), true
	}
	if w.isThere() && w.l.form == rawForm {
		d := decoders.Get().(*decoder)
		defer d.release()
		if d.index(w.v.Bytes()) && d.kind(root) == stringKind {
			return string(d.content(root)), true
		}
	}
	return "", false
}

// encoded returns the JSON text, or nil for a value that has none, such as NaN.
func (w wireValue) encoded() []byte {
	if !w.isThere() {
		return []byte("null")
	}
	if w.l.form == rawForm {
		return w.v.Bytes()
	}
	text, _ := marshal(w.v.Interface())
	return text
}

// memberNamed is quicker than positions for the few members that most records have.
func (l *layout) memberNamed(name string) *member {
	for i := range l.members {
		if l.members[i].name == name {
			return &l.members[i]
		}
	}
	return nil
}

// constantAt returns the string that every value of a type has at a place, if there is one.
func (l *layout) constantAt(steps []string) (string, bool) {
	if len(steps) == 0 || l.form != recordForm {
		return "", false
	}
	m := l.memberNamed(steps[0])
	if m == nil || !m.isRequired {
		return "", false
	}
	if m.isConstant {
		return m.constant, len(steps) == 1
	}
	return m.layout.constantAt(steps[1:])
}
