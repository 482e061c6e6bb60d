package events

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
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

// Customary is valid whatever it holds, as a payload with a convention is. It has a Value if that
// fits, and is Raw if it does not. An absent one has neither.
type Customary[T any] struct {
	Value *T
	Raw   json.RawMessage
}

// Loose is a value whose schema describes one JSON type, but does not insist on it. It has a Value
// if it is of that type, and is Raw if it is not. An absent one has neither.
type Loose[T any] struct {
	Value *T
	Raw   json.RawMessage
}

// KindOf returns the kind of an event, known or not.
func KindOf(event Event) string {
	if tags := tagsOf(reflect.ValueOf(event).Elem()); tags != nil {
		return strings.Join(tags, "/")
	}
	return untaggedKind(event)
}

func tagsOf(record reflect.Value) []string {
	var tags []string
	for _, m := range layoutOf(record.Type()).members {
		switch value := reflect.Indirect(m.of(record)); {
		case !m.isTag || !value.IsValid():
		case m.isConstant:
			tags = append(tags, m.constant)
		case value.Kind() == reflect.Struct:
			tags = append(tags, tagsOf(value)...)
		case value.Type() == typeOf[json.RawMessage]():
			tags = append(tags, strings.Trim(string(value.Bytes()), `"`))
		default:
			tags = append(tags, fmt.Sprint(value))
		}
	}
	return tags
}

func (v Null) MarshalJSON() ([]byte, error)         { return marshal(v) }
func (v Nullable[T]) MarshalJSON() ([]byte, error)  { return marshal(v) }
func (v Customary[T]) MarshalJSON() ([]byte, error) { return marshal(v) }
func (v Loose[T]) MarshalJSON() ([]byte, error)     { return marshal(v) }

func (v *Null) UnmarshalJSON(data []byte) error         { return unmarshal(data, v) }
func (v *Nullable[T]) UnmarshalJSON(data []byte) error  { return unmarshal(data, v) }
func (v *Customary[T]) UnmarshalJSON(data []byte) error { return unmarshal(data, v) }
func (v *Loose[T]) UnmarshalJSON(data []byte) error     { return unmarshal(data, v) }

// constant marks a member whose value is in its struct tag, so that nobody has to set it.
type constant struct{}

type nullable interface{ isNullable() }

func (Nullable[T]) isNullable() {}

type customary interface{ isCustomary() }

func (Customary[T]) isCustomary() {}

type loose interface{ isLoose() }

func (Loose[T]) isLoose() {}

// The indexes of the fields of Nullable, and of Customary and Loose.
const (
	nullablePresent, nullableValue = 0, 1
	fittingValue, rawValue         = 0, 1
)

func typeOf[T any]() reflect.Type {
	return reflect.TypeOf((*T)(nil)).Elem()
}
