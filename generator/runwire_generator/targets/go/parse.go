package events

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// deepest is the limit of encoding/json, so that Decode and json.Unmarshal take the same lines.
const deepest = 10000

// A parser checks a JSON text and fills a document with its tokens. A method that reads is given
// a place in the text, and returns the place after what it read, or broken.
type parser struct {
	document
	hasSpace, hasOverflow bool
}

const broken = -1

func (p *parser) parse(line []byte) *fault {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if !utf8.Valid(line) || !p.index(line) {
		return newFault(otherCode, "not JSON")
	}
	if p.hasOverflow {
		return newFault(otherCode, "a number is too large for a double")
	}
	return nil
}

// index tells whether the text is one JSON value.
func (p *parser) index(text []byte) bool {
	p.data, p.tokens = text, append(p.tokens[:0], token{})
	p.hasSpace, p.hasOverflow = false, false
	return p.scanValue(p.skipSpace(0), 0) == len(text)
}

// peek gives zero outside the text, and no rule accepts that.
func (p *parser) peek(at int) byte {
	if uint(at) < uint(len(p.data)) {
		return p.data[at]
	}
	return 0
}

func (p *parser) skipSpace(at int) int {
	for uint(at) < uint(len(p.data)) && isSpace(p.data[at]) {
		at, p.hasSpace = at+1, true
	}
	return at
}

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n')
}

func trimBlanks(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// scanValue also skips the white space after the value.
func (p *parser) scanValue(at, depth int) int {
	n := len(p.tokens)
	p.tokens = append(p.tokens, token{start: at})
	var k kind
	switch p.peek(at) {
	case '"':
		k = stringKind
		at, p.tokens[n].isEscaped = p.scanString(at + 1)
	case '{':
		k, at = objectKind, p.scanInside(at+1, '}', depth+1)
	case '[':
		k, at = arrayKind, p.scanInside(at+1, ']', depth+1)
	case 't':
		k, at = booleanKind, p.scanWord(at, "true")
	case 'f':
		k, at = booleanKind, p.scanWord(at, "false")
	case 'n':
		k, at = nullKind, p.scanWord(at, "null")
	default:
		k, at = p.scanNumber(at)
	}
	t := &p.tokens[n]
	t.kind, t.end, t.next = k, at, node(len(p.tokens))
	return p.skipSpace(at)
}

func (p *parser) scanInside(at int, closing byte, depth int) int {
	if depth > deepest {
		return broken
	}
	if at = p.skipSpace(at); p.peek(at) == closing {
		return at + 1
	}
	for {
		if closing == '}' {
			if p.peek(at) != '"' {
				return broken
			}
			if at = p.scanValue(at, depth); p.peek(at) != ':' {
				return broken
			}
			at = p.skipSpace(at + 1)
		}
		switch at = p.scanValue(at, depth); p.peek(at) {
		case ',':
			at = p.skipSpace(at + 1)
		case closing:
			return at + 1
		default:
			return broken
		}
	}
}

func (p *parser) scanString(at int) (end int, isEscaped bool) {
	for {
		at = endOfPlain(p.data, at)
		switch c := p.peek(at); {
		case c == '"':
			return at + 1, isEscaped
		case c == '\\' && unescaped[p.peek(at+1)] != 0:
			at += 2
		case c == '\\' && escapedRune(p.data[at:]) >= 0:
			at += 6
		default:
			return broken, false
		}
		isEscaped = true
	}
}

func (p *parser) scanWord(at int, word string) int {
	if end := at + len(word); end <= len(p.data) && string(p.data[at:end]) == word {
		return end
	}
	return broken
}

func (p *parser) scanNumber(start int) (kind, int) {
	k, at := integerKind, start
	if p.peek(at) == '-' {
		at++
	}
	if p.peek(at) == '0' {
		at++
	} else {
		at = p.scanDigits(at)
	}
	if p.peek(at) == '.' {
		k, at = numberKind, p.scanDigits(at+1)
	}
	mayOverflow := k == numberKind && at-start > 308
	if c := p.peek(at); c == 'e' || c == 'E' {
		if c = p.peek(at + 1); c == '+' || c == '-' {
			at++
		}
		k, at, mayOverflow = numberKind, p.scanDigits(at+1), true
	}
	if mayOverflow && at != broken {
		_, err := strconv.ParseFloat(string(p.data[start:at]), 64)
		p.hasOverflow = p.hasOverflow || err != nil
	}
	return k, at
}

func (p *parser) scanDigits(start int) int {
	at := start
	for p.peek(at)-'0' < 10 {
		at++
	}
	if at == start {
		return broken
	}
	return at
}

// appendCompact writes the text that was indexed, without the white space between its tokens.
func (p *parser) appendCompact(out []byte) []byte {
	if !p.hasSpace {
		return append(out, p.data...)
	}
	for at := p.skipSpace(0); at < len(p.data); {
		end := at + 1
		if p.data[at] == '"' {
			end, _ = p.scanString(end)
		}
		out, at = append(out, p.data[at:end]...), p.skipSpace(end)
	}
	return out
}
