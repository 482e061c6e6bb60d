package events

import (
	"reflect"
	"sync"
)

// A member is a member of an object, an item of a tuple, or an option of a choice.
type member struct {
	name                                     string
	index                                    []int
	constant, only                           string
	isRequired, isConstant, isTag, isLenient bool
}

// A layout is what the tags of a struct say. It has members, items or options.
type layout struct {
	members, items, options []member
	named                   map[string]bool
	rest                    []int
	isClosed, isUnlisted    bool
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if found, ok := layouts.Load(t); ok {
		return found.(*layout)
	}
	l := &layout{named: map[string]bool{}}
	l.add(t, nil)
	layouts.Store(t, l)
	return l
}

func (l *layout) add(t reflect.Type, outer []int) {
	for i := 0; i < t.NumField(); i++ {
		field := t.Field(i)
		m := member{index: append(outer[:len(outer):len(outer)], i), only: field.Tag.Get("only")}
		has := func(key string) bool {
			_, ok := field.Tag.Lookup(key)
			return ok
		}
		m.name = field.Tag.Get("required") + field.Tag.Get("optional") + field.Tag.Get("option")
		m.constant, m.isConstant = field.Tag.Lookup("is")
		m.isRequired, m.isTag, m.isLenient = has("required") || has("item"), has("tag"), has("lenient")
		switch {
		case has("required") || has("optional"):
			l.members = append(l.members, m)
			l.named[m.name] = true
		case has("item") || has("maybe"):
			l.items = append(l.items, m)
		case has("option"):
			l.options = append(l.options, m)
		case field.Anonymous:
			l.add(field.Type, m.index)
		default: // The outermost Extra comes last, and wins.
			l.rest, l.isClosed, l.isUnlisted = m.index, has("closed"), has("unlisted")
		}
	}
}

// jsonKindOf names the JSON type of what a Loose holds.
func jsonKindOf(t reflect.Type) string {
	if t.Kind() == reflect.Struct && layoutOf(t).options != nil {
		return layoutOf(t).options[0].name
	}
	if t.Kind() == reflect.Struct && layoutOf(t).items != nil {
		return "array"
	}
	if kind, ok := jsonKinds[t.Kind()]; ok {
		return kind
	}
	return "object"
}

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "string",
	reflect.Bool:   "boolean",
	reflect.Slice:  "array",
	reflect.Map:    "object",
}
