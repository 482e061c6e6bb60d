package events

import (
	"encoding/json"
	"math"
	"strconv"
)

// A kind is a JSON type.
type kind uint8

const (
	objectKind kind = iota
	arrayKind
	stringKind
	integerKind
	numberKind
	booleanKind
	nullKind
)

var kindNames = [...]string{"object", "array", "string", "integer", "number", "boolean", "null"}

// A document is a parsed JSON text. encoding/json cannot give one without loss: it replaces lone
// surrogates, and forgets the text of an object once it has split it.
//
// Each value and key has a token, in the order of the text. So the first item of array n is n+1,
// and the value of key k is k+1.
type document struct {
	data    []byte
	tokens  []token
	scratch []byte
}

type token struct {
	kind       kind
	isEscaped  bool
	start, end int
	// next is the first token that is not inside this one.
	next node
}

// A node is the index of a token.
type node int

const (
	missing node = iota
	root
)

func (d *document) kind(n node) kind { return d.tokens[n].kind }

func (d *document) next(n node) node { return d.tokens[n].next }

func (d *document) text(n node) []byte {
	return d.data[d.tokens[n].start:d.tokens[n].end]
}

func (d *document) raw(n node) json.RawMessage {
	return clone(d.text(n))
}

func clone(text []byte) []byte {
	copied := make([]byte, len(text))
	copy(copied, text)
	return copied
}

// content returns what a string holds. The next call may overwrite it.
func (d *document) content(n node) []byte {
	t := &d.tokens[n]
	text := d.data[t.start+1 : t.end-1]
	if !t.isEscaped {
		return text
	}
	d.scratch = appendUnescaped(d.scratch[:0], text)
	return d.scratch
}

// count returns the length of an array.
func (d *document) count(n node) (count int) {
	for item := n + 1; item < d.next(n); item = d.next(item) {
		count++
	}
	return count
}

// lookUp finds a member. Of two with one name, the last counts.
func (d *document) lookUp(n node, name string) node {
	found := missing
	if d.kind(n) == objectKind {
		for key, end := n+1, d.next(n); key < end; key = d.next(key + 1) {
			if string(d.content(key)) == name {
				found = key + 1
			}
		}
	}
	return found
}

// child finds a member by its name, or an item by its index.
func (d *document) child(n node, step string) node {
	if d.kind(n) != arrayKind {
		return d.lookUp(n, step)
	}
	index, err := strconv.ParseUint(step, 10, 64)
	for item := n + 1; err == nil && item < d.next(n); item, index = d.next(item), index-1 {
		if index == 0 {
			return item
		}
	}
	return missing
}

// tagName returns the name that a value has as a tag, if it can be one.
func (d *document) tagName(n node) ([]byte, bool) {
	switch d.kind(n) {
	case stringKind:
		return d.content(n), true
	case booleanKind:
		return d.text(n), true
	case integerKind, numberKind:
		double := d.double(n)
		if double == 0 { // It may have a sign.
			return []byte("0"), true
		}
		if d.kind(n) == integerKind {
			return d.text(n), true
		}
		return strconv.AppendFloat(nil, double, 'f', 0, 64), double == math.Trunc(double)
	}
	return nil, false
}

func (d *document) double(n node) float64 {
	text := d.text(n)
	if d.kind(n) != integerKind || len(text) > 15 || text[0] == '-' {
		double, _ := strconv.ParseFloat(string(text), 64)
		return double
	}
	var whole int64
	for _, digit := range text {
		whole = 10*whole + int64(digit-'0')
	}
	return float64(whole)
}

func (d *document) refuse(expected string, n node) *fault {
	return newFault(otherCode, "expected "+expected+", got "+kindNames[d.kind(n)])
}
