package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sort"
	"strconv"
	"sync"
)

// Encode writes an event as one line, without a newline.
func Encode(event Event) ([]byte, error) {
	if event == nil || reflect.ValueOf(event).IsNil() {
		return nil, errors.New("cannot encode a nil event")
	}
	return marshal(event)
}

func marshal(value any) ([]byte, error) {
	e := encoders.Get().(*encoder)
	defer e.release()
	e.dynamic(reflect.ValueOf(value))
	if e.err != nil {
		return nil, e.err
	}
	return clone(e.out), nil
}

type encoder struct {
	out []byte
	err error
	// raws checks what a json.RawMessage holds.
	raws parser
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func (e *encoder) release() {
	if e.err == nil && len(e.out) <= largestPooled {
		e.out, e.raws.data = e.out[:0], nil
		encoders.Put(e)
	}
}

func (e *encoder) write(text string) {
	e.out = append(e.out, text...)
}

func (e *encoder) dynamic(v reflect.Value) {
	e.value(layoutOf(v.Type()), v)
}

func (e *encoder) value(l *layout, v reflect.Value) {
	switch l.form {
	case stringForm:
		e.out = appendQuoted(e.out, v.String())
	case boolForm:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case numberForm:
		e.number(v)
	case nullForm:
		e.write("null")
	case rawForm:
		e.raw(v.Bytes())
	case pointerForm:
		if v.IsNil() {
			e.write("null")
		} else {
			e.value(l.inner, v.Elem())
		}
	case unionForm:
		if v.IsNil() {
			e.err = fmt.Errorf("a required %v is nil", l.typ)
		} else {
			e.dynamic(v.Elem())
		}
	case nullableForm:
		e.value(l.inner, v.Field(nullableValue))
	case customaryForm, looseForm:
		if value := v.Field(fittingValue); value.IsNil() {
			e.raw(v.Field(rawValue).Bytes())
		} else {
			e.value(l.inner, value)
		}
	case listForm:
		e.write("[")
		e.items(l, v)
		e.write("]")
	case mapForm:
		e.write("{")
		e.entries(l, v, nil)
		e.write("}")
	case choiceForm:
		e.choice(l, v)
	case tupleForm:
		e.tuple(l, v)
	case recordForm:
		e.record(l, v)
	}
}

func (e *encoder) number(v reflect.Value) {
	switch {
	case v.CanInt():
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	case v.CanUint():
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		e.err = fmt.Errorf("%v is not a JSON number", v.Float())
	default:
		format := byte('g') // Written out in digits, a large double would pass for an exact integer.
		if size := math.Abs(v.Float()); size >= 1 && size < 1<<53 {
			format = 'f'
		}
		e.out = strconv.AppendFloat(e.out, v.Float(), format, -1, 64)
	}
}

func (e *encoder) raw(text json.RawMessage) {
	switch {
	case text == nil:
		e.write("null")
	case e.raws.index(text):
		e.out = e.raws.appendCompact(e.out)
	default:
		e.err = json.Compact(new(bytes.Buffer), text) // It says what is wrong.
	}
}

func (e *encoder) items(l *layout, v reflect.Value) {
	for i := 0; i < v.Len(); i++ {
		e.separate()
		e.value(l.inner, v.Index(i))
	}
}

func (e *encoder) choice(l *layout, v reflect.Value) {
	for i := range l.members {
		if option := v.Field(i); !option.IsNil() {
			e.value(l.members[i].layout, option)
			return
		}
	}
	e.err = fmt.Errorf("no option of %v is set", l.typ)
}

func (e *encoder) tuple(l *layout, v reflect.Value) {
	hasGap := false
	refuseGap := func() {
		if hasGap {
			e.err = fmt.Errorf("an item of %v follows one that is not set", l.typ)
		}
	}
	e.write("[")
	for i := range l.members {
		m := &l.members[i]
		if item := m.of(v); m.isRequired || !item.IsZero() {
			e.separate()
			e.value(m.layout, item)
			refuseGap()
		} else {
			hasGap = true
		}
	}
	if l.rest != nil && l.rest.of(v).Len() > 0 {
		e.items(l.rest.layout, l.rest.of(v))
		refuseGap()
	}
	e.write("]")
}

func (e *encoder) record(l *layout, v reflect.Value) {
	extra := l.rest.of(v)
	e.write("{")
	for i := range l.members {
		m := &l.members[i]
		switch field := m.of(v); {
		case m.isConstant && (m.isRequired || !field.Bool()):
			e.begin(m)
		case !m.isConstant && (m.isRequired || !field.IsZero()):
			e.begin(m)
			e.value(m.layout, field)
		case m.isLenient && extra.Len() > 0:
			if misfit := extra.MapIndex(reflect.ValueOf(m.name)); misfit.IsValid() {
				e.key(m.name)
				e.value(l.rest.inner, misfit)
			}
		}
	}
	e.entries(l.rest.layout, extra, l.positions)
	e.write("}")
}

func (e *encoder) entries(l *layout, v reflect.Value, skip map[string]int) {
	if v.Len() == 0 {
		return
	}
	names := make([]string, 0, 8)
	raws, isRaw := rawMap(l, v)
	if isRaw {
		for name := range raws {
			names = append(names, name)
		}
	} else {
		for _, key := range v.MapKeys() {
			names = append(names, key.String())
		}
	}
	sort.Strings(names)
	for _, name := range names {
		if _, isNamed := skip[name]; isNamed {
			continue
		}
		if e.key(name); isRaw {
			e.raw(raws[name])
		} else {
			e.value(l.inner, v.MapIndex(reflect.ValueOf(name).Convert(l.typ.Key())))
		}
	}
}

func (e *encoder) begin(m *member) {
	e.separate()
	e.out = append(e.out, m.written...)
}

func (e *encoder) key(name string) {
	e.separate()
	e.out = append(appendQuoted(e.out, name), ':')
}

func (e *encoder) separate() {
	if last := e.out[len(e.out)-1]; last != '{' && last != '[' {
		e.write(",")
	}
}
