package events

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"
)

// A form is a way to read and write a type.
type form uint8

const (
	numberForm form = iota
	stringForm
	boolForm
	nullForm
	rawForm
	pointerForm
	listForm
	mapForm
	unionForm
	nullableForm
	customaryForm
	looseForm
	recordForm
	tupleForm
	choiceForm
)

// A layout is all that a type and its struct tags say. Asking reflect each time would cost more
// than the decoding.
type layout struct {
	typ  reflect.Type
	form form
	// inner is for what a pointer, list or map holds, or for the Value of a wrapper.
	inner *layout
	known map[any]bool
	union *union

	// members are those of a record, the items of a tuple, or the options of a choice.
	members              []member
	positions            map[string]int
	rest                 *member
	isClosed, isUnlisted bool
	// optionsFor has the options of a choice that are worth trying on each JSON type.
	optionsFor [len(kindNames)][]*member
}

func (l *layout) new() reflect.Value { return reflect.New(l.typ) }

type member struct {
	*layout
	name                                     string
	index                                    []int
	constant, only                           string
	isRequired, isConstant, isTag, isLenient bool
	// written is the key and its colon, and the value too if that is constant.
	written []byte
}

func (m *member) of(owner reflect.Value) reflect.Value {
	for _, i := range m.index {
		owner = owner.Field(i)
	}
	return owner
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if found, ok := layouts.Load(t); ok {
		return found.(*layout)
	}
	// Types can be recursive, so no other goroutine may see one layout before all are complete.
	made := drafts{}
	made.of(t)
	for each, l := range made {
		layouts.LoadOrStore(each, l)
	}
	return made[t]
}

type drafts map[reflect.Type]*layout

func (made drafts) of(t reflect.Type) *layout {
	if l := made[t]; l != nil {
		return l
	}
	if found, ok := layouts.Load(t); ok {
		made[t] = found.(*layout)
		return made[t]
	}
	l := &layout{typ: t, form: formOf(t), known: enums[t], union: unions[t]}
	made[t] = l
	switch l.form {
	case pointerForm, listForm, mapForm:
		l.inner = made.of(t.Elem())
	case nullableForm, customaryForm, looseForm:
		value, _ := t.FieldByName("Value")
		l.inner = made.of(value.Type)
	case recordForm:
		l.positions = map[string]int{}
		made.addFields(l, t, nil)
	}
	if l.form == choiceForm {
		l.sortOptions()
	}
	return l
}

// formOf takes tuples and choices for records, until their fields show otherwise.
func formOf(t reflect.Type) form {
	switch {
	case t == typeOf[json.RawMessage]():
		return rawForm
	case t == typeOf[Null]():
		return nullForm
	case t.Kind() != reflect.Struct:
		return forms[t.Kind()]
	case t.Implements(typeOf[nullable]()):
		return nullableForm
	case t.Implements(typeOf[customary]()):
		return customaryForm
	case t.Implements(typeOf[loose]()):
		return looseForm
	}
	return recordForm
}

var forms = map[reflect.Kind]form{
	reflect.String:    stringForm,
	reflect.Bool:      boolForm,
	reflect.Pointer:   pointerForm,
	reflect.Slice:     listForm,
	reflect.Map:       mapForm,
	reflect.Interface: unionForm,
}

func (made drafts) addFields(l *layout, t reflect.Type, outer []int) {
	for i := 0; i < t.NumField(); i++ {
		field := t.Field(i)
		has := func(key string) bool {
			_, ok := field.Tag.Lookup(key)
			return ok
		}
		m := member{layout: made.of(field.Type), only: field.Tag.Get("only")}
		m.index = append(outer[:len(outer):len(outer)], i)
		m.name = field.Tag.Get("required") + field.Tag.Get("optional") + field.Tag.Get("option")
		m.constant, m.isConstant = field.Tag.Lookup("is")
		m.isRequired, m.isTag, m.isLenient = has("required") || has("item"), has("tag"), has("lenient")
		switch {
		case has("required") || has("optional"):
			if m.written = append(appendQuoted(nil, m.name), ':'); m.isConstant {
				m.written = appendQuoted(m.written, m.constant)
			}
			l.positions[m.name] = len(l.members)
			l.members = append(l.members, m)
		case has("item") || has("maybe"):
			l.form, l.members = tupleForm, append(l.members, m)
		case has("option"):
			l.form, l.members = choiceForm, append(l.members, m)
		case field.Anonymous:
			made.addFields(l, field.Type, m.index)
		default: // The outermost Extra comes last, and wins.
			l.rest, l.isClosed, l.isUnlisted = &m, has("closed"), has("unlisted")
		}
	}
}

func (l *layout) sortOptions() {
	isNumeric := func(name string) bool { return name == "integer" || name == "number" }
	for k, name := range kindNames {
		for i, option := range l.members {
			if option.name == name || isNumeric(option.name) && isNumeric(name) {
				l.optionsFor[k] = append(l.optionsFor[k], &l.members[i])
			}
		}
	}
}

// optionNames lists the JSON types of a choice.
func (l *layout) optionNames() string {
	var names []string
	for _, option := range l.members {
		if !strings.Contains(strings.Join(names, " "), option.name) {
			names = append(names, option.name)
		}
	}
	return strings.Join(names, " or ")
}

// kindName names the JSON type of what a Loose holds.
func (l *layout) kindName() string {
	switch l.form {
	case choiceForm:
		return l.members[0].name
	case stringForm:
		return "string"
	case boolForm:
		return "boolean"
	case listForm, tupleForm, rawForm:
		return "array"
	}
	return "object"
}

// rawMap gives a map of any JSON, the commonest by far, in a form that needs no reflection.
func rawMap(l *layout, v reflect.Value) (Extra, bool) {
	if l.inner.form != rawForm {
		return nil, false
	}
	switch raws := v.Interface().(type) {
	case Extra:
		return raws, true
	case map[string]json.RawMessage:
		return raws, true
	}
	return nil, false
}
