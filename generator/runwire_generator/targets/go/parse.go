package events

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A node is a parsed JSON value. encoding/json cannot give one without loss: it replaces lone
// surrogates, and forgets the text of an object once it has split it.
type node struct {
	kind    string
	text    []byte
	items   []*node
	members map[string]*node
}

type parser struct {
	data []byte
	at   int
	err  *DecodeError
}

func parse(line []byte) (*node, *DecodeError) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if !utf8.Valid(line) || !json.Valid(line) {
		return nil, &DecodeError{Reason: "not JSON"}
	}
	p := parser{data: line}
	root := p.value()
	return root, p.err
}

// next skips to the next token. The text is valid, so separators carry no information.
func (p *parser) next() byte {
	for strings.IndexByte(" \t\r\n,:", p.data[p.at]) >= 0 {
		p.at++
	}
	return p.data[p.at]
}

func (p *parser) value() *node {
	first := p.next()
	start, n := p.at, &node{}
	p.at++
	switch first {
	case '{':
		n.kind, n.members = "object", map[string]*node{}
		for p.next() != '}' {
			name := unquote(p.value().text)
			n.members[name] = p.value()
		}
		p.at++
	case '[':
		n.kind = "array"
		for p.next() != ']' {
			n.items = append(n.items, p.value())
		}
		p.at++
	case '"':
		n.kind = "string"
		for ; p.data[p.at] != '"'; p.at++ {
			if p.data[p.at] == '\\' {
				p.at++
			}
		}
		p.at++
	default:
		for p.at < len(p.data) && strings.IndexByte(" \t\r\n,]}", p.data[p.at]) < 0 {
			p.at++
		}
		n.kind = p.scalarKind(string(p.data[start:p.at]))
	}
	n.text = p.data[start:p.at]
	return n
}

func (p *parser) scalarKind(text string) string {
	switch {
	case text == "null":
		return "null"
	case text == "true" || text == "false":
		return "boolean"
	case !strings.ContainsAny(text, ".eE"):
		return "integer"
	}
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		p.err = &DecodeError{Reason: "a number is too large for a double"}
	}
	return "number"
}

// unquote reads a string. A lone surrogate is kept as the three bytes of its code point.
func unquote(quoted []byte) string {
	text := quoted[1 : len(quoted)-1]
	var out []byte
	for {
		plain, rest, found := bytes.Cut(text, []byte(`\`))
		out = append(out, plain...)
		if !found {
			return string(out)
		}
		if rest[0] != 'u' {
			out = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[0])])
			text = rest[1:]
			continue
		}
		r := hexRune(rest[1:5])
		text = rest[5:]
		if bytes.HasPrefix(text, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(text[2:6])); pair != utf8.RuneError {
				r, text = pair, text[6:]
			}
		}
		if utf16.IsSurrogate(r) {
			out = append(out, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
}

func hexRune(digits []byte) rune {
	r, _ := strconv.ParseUint(string(digits), 16, 16)
	return rune(r)
}
