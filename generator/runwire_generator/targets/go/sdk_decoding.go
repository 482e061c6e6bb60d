package events

import (
	"encoding/json"
	"errors"
	"reflect"
)

// caseTypes has, by their names, the types of the schemas that order rules name.
var caseTypes = map[string]reflect.Type{}

func addCaseType[T any](name string) {
	caseTypes[name] = typeOf[T]()
}

// DecodeAs reads JSON as any type of this package, also a union. An error is a *DecodeError. A type
// of your own is left to encoding/json.
func DecodeAs[T any](data []byte) (value T, err error) {
	if event, ok := any(&value).(*Event); ok {
		*event, err = Decode(data)
	} else if isGenerated(typeOf[T]()) {
		err = unmarshal(data, &value)
	} else {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// FromValue is DecodeAs for JSON that is parsed already: what encoding/json gives for any, a
// json.RawMessage, or a value of this package.
func FromValue[T any](parsed any) (value T, err error) {
	data, err := marshalParsed(parsed)
	if err != nil {
		return value, err
	}
	return DecodeAs[T](data)
}

// decodeResult returns the result of an unlisted method as it is.
func decodeResult(method string, result any) (any, error) {
	wanted := caseTypes[protocolFor(false).ResultTypes[method]]
	if wanted == nil {
		return result, nil
	}
	data, err := marshalParsed(result)
	if err != nil {
		return nil, err
	}
	pointer, problem := decodeType(wanted, data)
	switch {
	case problem != nil:
		return nil, &problem.DecodeError
	case wanted.Kind() == reflect.Struct:
		return pointer.Interface(), nil
	}
	return pointer.Elem().Interface(), nil
}

// isGenerated tells whether the codec has a layout for a type.
func isGenerated(t reflect.Type) bool {
	switch k := t.Kind(); {
	case t == typeOf[json.RawMessage]():
		return true
	case k == reflect.Interface:
		return unions[t] != nil
	case t.PkgPath() != "":
		isOwn := t.PkgPath() == typeOf[Extra]().PkgPath()
		return isOwn && (k != reflect.Struct || t.Implements(typeOf[json.Marshaler]()))
	case k == reflect.Map:
		return t.Key() == typeOf[string]() && isGenerated(t.Elem())
	case k == reflect.Pointer || k == reflect.Slice:
		return isGenerated(t.Elem())
	default:
		return contains([]reflect.Kind{reflect.String, reflect.Bool, reflect.Int64, reflect.Uint64, reflect.Float64}, k)
	}
}

func marshalParsed(value any) ([]byte, error) {
	var e encoder
	e.parsed(value, 0)
	return e.out, e.err
}

// parsed is not left to encoding/json, which writes a large double as if it were an exact integer.
func (e *encoder) parsed(value any, depth int) {
	if depth > deepest {
		e.err = errors.New("the value nests too deeply")
	}
	if e.err != nil {
		return
	}
	switch typed := value.(type) {
	case map[string]any:
		e.write("{")
		for name, each := range typed {
			e.key(name)
			e.parsed(each, depth+1)
		}
		e.write("}")
	case []any:
		e.write("[")
		for _, each := range typed {
			e.separate()
			e.parsed(each, depth+1)
		}
		e.write("]")
	default:
		if value != nil && isGenerated(reflect.TypeOf(value)) {
			e.dynamic(reflect.ValueOf(value))
			return
		}
		var text []byte
		text, e.err = json.Marshal(value)
		e.out = append(e.out, text...)
	}
}
