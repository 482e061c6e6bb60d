package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// StreamFormat is a way to frame events.
type StreamFormat string

// JSONLines has an event on each line.
const JSONLines StreamFormat = "jsonl"

// ServerSentEvents is for a catalog that has a framing.
const ServerSentEvents StreamFormat = "sse"

const defaultMaxBytes = 64 << 20

var usualKeepAlive = regexp.MustCompile(`\bping\b|heartbeat|keep-?alive|^(?:done|end|close)$`)

// framingFor returns how events are server-sent, or nil if they cannot be.
func framingFor(format StreamFormat) (*serverFraming, error) {
	framing := protocolFor(false).Envelopes[0].Framing
	switch {
	case format == JSONLines:
		return nil, nil
	case format != "" && format != ServerSentEvents:
		return nil, errors.New(`the format must be "jsonl" or "sse"`)
	case format == ServerSentEvents && framing == nil:
		return nil, errors.New(`the catalog has no "framing", so its events are not server-sent`)
	}
	return framing, nil
}

// ReadError says why a part of a stream is no event. Reading can go on after it.
type ReadError struct {
	// Line counts from 1.
	Line int
	// Err has a star in its pointer for each key of a map, as those are text of the stream.
	Err *DecodeError
}

func (e *ReadError) Error() string {
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

func (e *ReadError) Unwrap() error {
	return e.Err
}

// Reader reads the events of one stream. Its fields can be set before the first call of Read.
type Reader struct {
	// Format is by default told by the first line that is not blank.
	Format StreamFormat

	// MaxBytes is the size limit of an event. It is 64 MiB unless it is set above 0.
	MaxBytes int

	frames                frameSplitter
	framing               *serverFraming
	hasBegun, sawSentinel bool
}

// NewReader returns a reader of JSON Lines and, if the catalog has a framing, server-sent events.
func NewReader(source io.Reader) *Reader {
	return &Reader{frames: frameSplitter{lines: lineSplitter{source: source}}}
}

// SawSentinel tells whether the stream has ended with the catalog's sentinel.
func (r *Reader) SawSentinel() bool {
	return r.sawSentinel
}

// Read returns the next event, or io.EOF at the end of the stream. After a *ReadError, the next
// call goes on with the next event. Any other error is final.
func (r *Reader) Read() (Event, error) {
	if err := r.begin(); err != nil {
		return nil, err
	}
	for !r.sawSentinel {
		f, err := r.frames.next(r.MaxBytes)
		if err != nil {
			return nil, err
		}
		event, problem := r.decode(f)
		if problem != nil {
			return nil, &ReadError{f.line, &DecodeError{orElse(problem.masked, problem.Pointer), problem.Reason}}
		}
		if event != nil {
			return event, nil
		}
	}
	return nil, io.EOF
}

func (r *Reader) begin() (err error) {
	if r.hasBegun {
		return nil
	}
	if r.framing, err = framingFor(r.Format); err != nil {
		return err
	}
	if r.MaxBytes <= 0 {
		r.MaxBytes = defaultMaxBytes
	}
	r.hasBegun, r.frames.format = true, r.Format
	if r.framing == nil {
		r.frames.format = JSONLines
	}
	return nil
}

// decode returns nil for a frame that is no event.
func (r *Reader) decode(f frame) (Event, *fault) {
	if f.isTooLong {
		return nil, newFault(otherCode, fmt.Sprintf("the event is longer than %d bytes", r.MaxBytes))
	}
	if r.frames.format == JSONLines {
		return decodeEvent(f.data)
	}
	framing, text := r.framing, trimBlanks(f.data)
	if string(text) == framing.sentinelText() {
		r.sawSentinel = framing.Sentinel != nil
		return nil, nil
	}
	name := strings.ToValidUTF8(f.name, "\ufffd")
	if framing.isSkipped(name, f.data) {
		return nil, nil
	}
	if framing.Naming == "kind" {
		return framing.decodeNamed(name, f.data)
	}
	if framing.DataForm == "text" || framing.DataForm == "either" && parseFault(f.data) != nil {
		return decodeEvent(quotedData(f.data))
	}
	return decodeEvent(f.data)
}

// isSkipped tells whether a server-sent event says nothing. One of a listed kind always does.
func (f *serverFraming) isSkipped(name string, data []byte) bool {
	if _, isListed := f.DataForms[orElse(name, "message")]; isListed {
		return false
	}
	text, stated := trimBlanks(data), &f.KeepAlives
	if len(text) == 0 {
		return len(data) == 0 || f.DataForm == "json"
	}
	if text[0] == '{' && string(trimBlanks(text[1:])) == "}" {
		return usualKeepAlive.MatchString(name) || contains(stated.Names, name)
	}
	if string(text) == name && usualKeepAlive.MatchString(name) {
		return true
	}
	// An object with members is an event all the same, and unnamed text may be a torn one.
	isStated := name != "" && contains(stated.Names, name)
	for _, listed := range stated.Data {
		isStated = isStated || listed == string(text)
	}
	return isStated && (text[0] != '{' || parseFault(text) != nil)
}

func (f *serverFraming) sentinelText() string {
	if f.Sentinel == nil {
		return sentinelKind
	}
	return *f.Sentinel
}

// decodeNamed joins name and data into {"event": name, "data": data}. Data that is no JSON is text.
func (f *serverFraming) decodeNamed(name string, data []byte) (Event, *fault) {
	kind := orElse(name, "message")
	form, isListed := f.DataForms[kind]
	if !isListed && name == "" {
		return nil, newFault(otherCode, `the event has no "event:" line, and so no kind`)
	}
	line := append(appendQuoted([]byte(`{"event":`), kind), `,"data":`...)
	if form != "text" || bytes.HasPrefix(trimBlanks(data), []byte{'"'}) {
		d := decoders.Get().(*decoder)
		defer d.release()
		if err := d.parse(data); err == nil {
			return decodeEvent(append(append(line, d.text(root)...), '}'))
		} else if form == "json" {
			return nil, err
		}
	}
	return decodeEvent(append(append(line, quotedData(data)...), '}'))
}

// parseFault says why some data is not JSON.
func parseFault(data []byte) *fault {
	d := decoders.Get().(*decoder)
	defer d.release()
	return d.parse(data)
}

func quotedData(data []byte) []byte {
	return appendQuoted(nil, strings.ToValidUTF8(string(data), "\ufffd"))
}
