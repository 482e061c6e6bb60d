package events

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A scalar is a small stand-in for a JSON value, and is equal only for equal values: 1.0 gives the
// same as 1, and an object the digest of its sorted members. The zero scalar is null or absent.
type scalar struct {
	class scalarClass
	whole int64
	// text is for every class but wholeScalar.
	text string
}

type scalarClass uint8

const (
	nullScalar scalarClass = iota
	stringScalar
	booleanScalar
	wholeScalar
	// hugeScalar is for an integer beyond int64.
	hugeScalar
	fractionScalar
	longStringScalar
	containerScalar
)

// longestKept is in characters. A longer string is remembered by its digest.
const longestKept = 256

func (w wireValue) scalar() scalar {
	switch {
	case !w.isThere():
		return scalar{}
	case w.l.form == stringForm:
		return scalarOfString(w.v.String())
	case w.l.form == boolForm:
		return scalar{class: booleanScalar, text: strconv.FormatBool(w.v.Bool())}
	case w.l.form != numberForm:
		return scalarOfJSON(w.encoded())
	case w.v.CanInt():
		return scalar{class: wholeScalar, whole: w.v.Int()}
	case w.v.CanUint():
		return scalarOfDigits(strconv.FormatUint(w.v.Uint(), 10))
	}
	return scalarOfDouble(w.v.Float())
}

func scalarOfString(text string) scalar {
	if len(text) > longestKept && utf8.RuneCountInString(text) > longestKept {
		return scalar{class: longStringScalar, text: digest([]byte(text))}
	}
	return scalar{class: stringScalar, text: text}
}

func scalarOfDigits(digits string) scalar {
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return scalar{class: wholeScalar, whole: whole}
	}
	return scalar{class: hugeScalar, text: digits}
}

func scalarOfDouble(double float64) scalar {
	if double != math.Trunc(double) {
		return scalar{class: fractionScalar, text: strconv.FormatFloat(double, 'g', -1, 64)}
	}
	if math.Abs(double) < 1<<63 {
		return scalar{class: wholeScalar, whole: int64(double)}
	}
	return scalarOfDigits(strconv.FormatFloat(double, 'f', 0, 64))
}

func scalarOfJSON(text []byte) scalar {
	d := decoders.Get().(*decoder)
	defer d.release()
	if !d.index(text) {
		return scalar{}
	}
	return d.scalar(root)
}

func (s *scalar) UnmarshalJSON(text []byte) error {
	*s = scalarOfJSON(text)
	return nil
}

func (d *document) scalar(n node) scalar {
	var parts []string
	switch d.kind(n) {
	case nullKind:
		return scalar{}
	case stringKind:
		return scalarOfString(string(d.content(n)))
	case booleanKind:
		return scalar{class: booleanScalar, text: string(d.text(n))}
	case integerKind:
		return scalarOfDigits(string(d.text(n)))
	case numberKind:
		return scalarOfDouble(d.double(n))
	case arrayKind:
		for item := n + 1; item < d.next(n); item = d.next(item) {
			parts = append(parts, string(d.scalar(item).appendTo(nil)))
		}
	case objectKind:
		members := map[scalar]scalar{}
		for key := n + 1; key < d.next(n); key = d.next(key + 1) {
			members[d.scalar(key)] = d.scalar(key + 1)
		}
		for name, value := range members {
			parts = append(parts, string(value.appendTo(name.appendTo(nil))))
		}
		sort.Strings(parts)
	}
	whole := kindNames[d.kind(n)] + strings.Join(parts, "")
	return scalar{class: containerScalar, text: digest([]byte(whole))}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// endOfPart is no byte of any UTF-8 text.
const endOfPart = 0xFF

// appendTo writes one part of a key: the class, the text or the digits, and endOfPart.
func (s scalar) appendTo(key []byte) []byte {
	key = append(key, byte(s.class))
	if s.class == wholeScalar {
		return append(strconv.AppendInt(key, s.whole, 10), endOfPart)
	}
	return append(append(key, s.text...), endOfPart)
}

// name returns the text under which a value is a tag, an id or an entry of cases.
func (s scalar) name() (string, bool) {
	if s.class == wholeScalar {
		return strconv.FormatInt(s.whole, 10), true
	}
	return s.text, s.class != nullScalar && s.class < longStringScalar
}

func (s scalar) isNumber() bool {
	return s.class == wholeScalar || s.class == hugeScalar || s.class == fractionScalar
}

func (s scalar) double() float64 {
	if s.class == wholeScalar {
		return float64(s.whole)
	}
	double, _ := strconv.ParseFloat(s.text, 64)
	return double
}

func (s scalar) isBelow(other scalar) bool {
	if s.class == wholeScalar && other.class == wholeScalar {
		return s.whole < other.whole
	}
	return s.double() < other.double()
}

// truncated returns a number as an integer. A huge one leaves room to count on.
func (s scalar) truncated() int64 {
	const largest = 1 << 62
	if s.class == wholeScalar && s.whole < math.MaxInt64 {
		return s.whole
	}
	return int64(math.Max(-largest, math.Min(s.double(), largest)))
}

// shown is for a message, which quotes no text of the stream.
func (s scalar) shown() string {
	const longestNumber = 24
	switch name, ok := s.name(); {
	case s.class == nullScalar:
		return "none"
	case s.class == stringScalar:
		return "(text withheld)"
	case !ok:
		return "(value withheld)"
	case len(name) > longestNumber:
		return name[:longestNumber]
	default:
		return name
	}
}
