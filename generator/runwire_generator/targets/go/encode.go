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
	"unicode/utf8"
)

// Encode writes an event as one line, without a newline.
func Encode(event Event) ([]byte, error) {
	if event == nil || reflect.ValueOf(event).IsNil() {
		return nil, errors.New("cannot encode a nil event")
	}
	return marshal(event)
}

func marshal(value any) ([]byte, error) {
	var e encoder
	e.value(reflect.ValueOf(value))
	if e.err != nil {
		return nil, e.err
	}
	return e.Bytes(), nil
}

type encoder struct {
	bytes.Buffer
	err error
}

func (e *encoder) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		e.string(v.String())
	case reflect.Bool:
		e.WriteString(strconv.FormatBool(v.Bool()))
	case reflect.Int64:
		e.WriteString(strconv.FormatInt(v.Int(), 10))
	case reflect.Uint64:
		e.WriteString(strconv.FormatUint(v.Uint(), 10))
	case reflect.Float64:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			e.err = fmt.Errorf("%v is not a JSON number", v.Float())
		}
		format := byte('g') // Written out in digits, a large double would pass for an exact integer.
		if size := math.Abs(v.Float()); size >= 1 && size < 1<<53 {
			format = 'f'
		}
		e.WriteString(strconv.FormatFloat(v.Float(), format, -1, 64))
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			e.value(v.Elem())
		} else if e.WriteString("null"); v.Kind() == reflect.Interface {
			e.err = fmt.Errorf("a required %v is nil", v.Type())
		}
	case reflect.Slice:
		e.slice(v)
	case reflect.Map:
		e.WriteByte('{')
		e.entries(v, nil)
		e.WriteByte('}')
	default:
		e.structure(v)
	}
}

func (e *encoder) slice(v reflect.Value) {
	if v.Type() != rawType {
		e.WriteByte('[')
		for i := 0; i < v.Len(); i++ {
			e.separate()
			e.value(v.Index(i))
		}
		e.WriteByte(']')
	} else if v.IsNil() {
		e.WriteString("null")
	} else if err := json.Compact(&e.Buffer, v.Bytes()); err != nil {
		e.err = err
	}
}

func (e *encoder) structure(v reflect.Value) {
	t := v.Type()
	mayBeRaw := t.Implements(customaryType) || t.Implements(looseType)
	switch {
	case t == nullType:
		e.WriteString("null")
	case mayBeRaw && v.FieldByName("Value").IsNil():
		e.value(v.FieldByName("Raw"))
	case mayBeRaw || t.Implements(nullableType):
		e.value(v.FieldByName("Value"))
	case layoutOf(t).options != nil:
		for i := 0; i < v.NumField(); i++ {
			if !v.Field(i).IsNil() {
				e.value(v.Field(i))
				return
			}
		}
		e.err = fmt.Errorf("no option of %v is set", t)
	case layoutOf(t).items != nil:
		e.tuple(v, layoutOf(t))
	default:
		e.record(v, layoutOf(t))
	}
}

func (e *encoder) tuple(v reflect.Value, l *layout) {
	hasGap := false
	write := func(item reflect.Value) {
		e.separate()
		if e.value(item); hasGap {
			e.err = fmt.Errorf("an item of %v follows one that is not set", v.Type())
		}
	}
	e.WriteByte('[')
	for _, m := range l.items {
		if item := v.FieldByIndex(m.index); m.isRequired || !item.IsZero() {
			write(item)
		} else {
			hasGap = true
		}
	}
	for i := 0; l.rest != nil && i < v.FieldByIndex(l.rest).Len(); i++ {
		write(v.FieldByIndex(l.rest).Index(i))
	}
	e.WriteByte(']')
}

func (e *encoder) record(v reflect.Value, l *layout) {
	extra := v.FieldByIndex(l.rest)
	e.WriteByte('{')
	for _, m := range l.members {
		field := v.FieldByIndex(m.index)
		switch {
		case m.isConstant && (m.isRequired || !field.Bool()):
			e.key(m.name)
			e.string(m.constant)
		case !m.isConstant && (m.isRequired || !field.IsZero()):
			e.key(m.name)
			e.value(field)
		case m.isLenient && extra.MapIndex(reflect.ValueOf(m.name)).IsValid():
			e.key(m.name)
			e.value(extra.MapIndex(reflect.ValueOf(m.name)))
		}
	}
	e.entries(extra, l.named)
	e.WriteByte('}')
}

func (e *encoder) entries(v reflect.Value, skip map[string]bool) {
	keys := v.MapKeys()
	sort.Slice(keys, func(i, j int) bool { return keys[i].String() < keys[j].String() })
	for _, key := range keys {
		if !skip[key.String()] {
			e.key(key.String())
			e.value(v.MapIndex(key))
		}
	}
}

func (e *encoder) key(name string) {
	e.separate()
	e.string(name)
	e.WriteByte(':')
}

func (e *encoder) separate() {
	if last := e.Bytes()[e.Len()-1]; last != '{' && last != '[' {
		e.WriteByte(',')
	}
}

func (e *encoder) string(s string) {
	e.WriteByte('"')
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case len(s) > 2 && s[0] == 0xED && s[1]&0xE0 == 0xA0: // A lone surrogate, from unquote.
			fmt.Fprintf(e, `\u%04x`, 0xD000|rune(s[1]&0x3F)<<6|rune(s[2]&0x3F))
			size = 3
		case r == '"' || r == '\\':
			e.WriteString(`\` + string(r))
		case r == '\n':
			e.WriteString(`\n`)
		case r < ' ':
			fmt.Fprintf(e, `\u%04x`, r)
		default:
			e.WriteRune(r)
		}
		s = s[size:]
	}
	e.WriteByte('"')
}
