package events

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"time"
)

// Event is a pointer to one of the event structs. A type switch tells which.
type Event interface {
	isEvent()
}

// Extra holds the members of an object that the catalog does not name.
type Extra map[string]json.RawMessage

// Timestamp is an RFC 3339 time. It stays the text that it was.
type Timestamp string

// Time parses the timestamp.
func (t Timestamp) Time() (time.Time, error) {
	return time.Parse(time.RFC3339Nano, strings.ToUpper(string(t)))
}

// Null is a value that can only be null.
type Null struct{}

// Nullable is an optional member that can be null: then it is Present, with a nil Value.
type Nullable[T any] struct {
	Present bool
	Value   *T
}

// Customary is a payload. It has a Value if it follows the convention for its kind, and is Raw if
// it does not. An absent one has neither.
type Customary[T any] struct {
	Value *T
	Raw   json.RawMessage
}

// KindOf returns the kind of an event, known or not.
func KindOf(event Event) string {
	var tags []string
	value := reflect.ValueOf(event).Elem()
	for _, m := range layoutOf(value.Type()).members {
		if m.isTag && m.isConstant {
			tags = append(tags, m.constant)
		} else if m.isTag {
			tags = append(tags, value.FieldByIndex(m.index).String())
		}
	}
	return strings.Join(tags, "/")
}

// constant marks a member whose value is in its struct tag, so that nobody has to set it.
type constant struct{}

type nullable interface{ isNullable() }

func (Nullable[T]) isNullable() {}

type customary interface{ isCustomary() }

func (Customary[T]) isCustomary() {}

var (
	rawType       = typeOf[json.RawMessage]()
	nullType      = typeOf[Null]()
	nullableType  = typeOf[nullable]()
	customaryType = typeOf[customary]()
)

func typeOf[T any]() reflect.Type {
	return reflect.TypeOf((*T)(nil)).Elem()
}

// A selection is a struct, or a tag that picks among further selections.
type selection struct {
	target   reflect.Type
	tag      string
	variants map[string]selection
}

type variant struct {
	name string
	selection
}

type envelope struct {
	required []string
	selection
}

var (
	unions    = map[reflect.Type]selection{}
	envelopes []envelope
)

func is[T any]() selection {
	return selection{target: typeOf[T]()}
}

func when(name string, s selection) variant {
	return variant{name, s}
}

func by(tag string, unknown selection, variants ...variant) selection {
	byName := map[string]selection{}
	for _, v := range variants {
		byName[v.name] = v.selection
	}
	return selection{unknown.target, tag, byName}
}

func addUnion[T any](s selection) {
	unions[typeOf[T]()] = s
}

func addEnvelope(required []string, s selection) {
	envelopes = append(envelopes, envelope{required, s})
}

type member struct {
	name                          string
	index                         []int
	constant                      string
	isRequired, isConstant, isTag bool
}

// A layout is what the tags of a struct say: its members or, for a choice, its options.
type layout struct {
	members []member
	named   map[string]bool
	options map[string]int
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if found, ok := layouts.Load(t); ok {
		return found.(*layout)
	}
	l := &layout{named: map[string]bool{}, options: map[string]int{}}
	l.add(t, nil)
	layouts.Store(t, l)
	return l
}

func (l *layout) add(t reflect.Type, outer []int) {
	for i := 0; i < t.NumField(); i++ {
		field := t.Field(i)
		m := member{index: append(outer[:len(outer):len(outer)], i)}
		m.constant, m.isConstant = field.Tag.Lookup("is")
		_, m.isTag = field.Tag.Lookup("tag")
		optional, isOptional := field.Tag.Lookup("optional")
		if m.name, m.isRequired = field.Tag.Lookup("required"); m.isRequired || isOptional {
			m.name += optional
			l.members = append(l.members, m)
			l.named[m.name] = true
		} else if option, ok := field.Tag.Lookup("option"); ok {
			l.options[option] = i
		} else if field.Anonymous {
			l.add(field.Type, m.index)
		}
	}
}
