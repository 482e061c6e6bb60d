package events

import (
	"bytes"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a letter after a backslash stands for.
var unescaped = [256]byte{
	'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t',
}

// endOfPlain finds the next quote, backslash or control character, or else the end.
func endOfPlain[T string | []byte](text T, at int) int {
	const ones = 0x0101010101010101
	// Eight bytes at a time. Subtracting sets the high bit of the first byte that is too small.
	for ; at+8 <= len(text); at += 8 {
		b := text[at : at+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		control, quote, slash := word-' '*ones, (word^'"'*ones)-ones, (word^'\\'*ones)-ones
		if found := (control | quote | slash) &^ word & (0x80 * ones); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// escapedRune reads \uXXXX at the start of a text, or returns -1.
func escapedRune(text []byte) rune {
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if r, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(r)
		}
	}
	return -1
}

// appendUnescaped reads a valid string. A lone surrogate is kept as the three bytes of its code point.
func appendUnescaped(out, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:at]...), text[at:]
		if text[1] != 'u' {
			out, text = append(out, unescaped[text[1]]), text[2:]
			continue
		}
		r := escapedRune(text)
		text = text[6:]
		if !utf16.IsSurrogate(r) {
			out = utf8.AppendRune(out, r)
		} else if pair := utf16.DecodeRune(r, escapedRune(text)); pair != utf8.RuneError {
			out, text = utf8.AppendRune(out, pair), text[6:]
		} else {
			out = append(out, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		}
	}
}

// appendQuoted writes a string. A byte that is not UTF-8 becomes U+FFFD.
func appendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	if utf8.ValidString(s) {
		return append(appendEscaped(out, s), '"')
	}
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if len(s) > 2 && s[0] == 0xED && s[1]&0xE0 == 0xA0 { // A lone surrogate, as it was read.
			out, size = appendHex(out, 0xD000|rune(s[1]&0x3F)<<6|rune(s[2]&0x3F)), 3
		} else {
			out = appendEscaped(out, string(r))
		}
		s = s[size:]
	}
	return append(out, '"')
}

func appendEscaped(out []byte, s string) []byte {
	for {
		at := endOfPlain(s, 0)
		if out = append(out, s[:at]...); at == len(s) {
			return out
		}
		switch c := s[at]; c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, '\\', 'n')
		default:
			out = appendHex(out, rune(c))
		}
		s = s[at+1:]
	}
}

func appendHex(out []byte, r rune) []byte {
	const digits = "0123456789abcdef"
	return append(out, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15])
}
