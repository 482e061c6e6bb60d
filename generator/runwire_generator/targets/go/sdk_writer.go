package events

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
)

// OrderError says that an event, or the end of the stream, would break a rule. Nothing was written.
type OrderError struct {
	Findings []Finding
}

func (e *OrderError) Error() string {
	texts := make([]string, len(e.Findings))
	for i, each := range e.Findings {
		texts[i] = each.String()
	}
	return strings.Join(texts, "; ")
}

// Writer frames and numbers the events of one stream, and refuses one that would break its order.
// Its fields can be set before the first event. It is not for several goroutines at once.
type Writer struct {
	// Format is by default server-sent events if the catalog has a framing, and else JSON Lines.
	Format StreamFormat

	// OneWay is for one direction of a connection, and leaves out the duplex scopes.
	OneWay bool

	// OnWarning is given the warnings and notes about what was written.
	OnWarning func(Finding)

	destination io.Writer
	// A verifier changes as it checks, so there are two. An event goes to trial first, and to written
	// once it is out. After a refusal trial is restored from written, so only a refusal costs a copy.
	trial, written Verifier
	// err is set once the writer is closed, or its destination has failed.
	err error
}

var errClosed = errors.New("the writer is closed")

// NewWriter returns a writer. It flushes a destination that has a method Flush after each event.
func NewWriter(destination io.Writer) *Writer {
	return &Writer{destination: destination}
}

// Write writes an event with its sequence number, and does not change the event. After an
// *OrderError or a *DecodeError, the writer goes on as if the event had never been offered. An error
// of the destination is final, as a part of the event may be out.
func (w *Writer) Write(event Event) error {
	framing, err := w.begin()
	if err != nil {
		return err
	}
	line, err := w.numbered(event)
	if err != nil {
		return err
	}
	// The rules are held to what a reader will get.
	if event, err = Decode(line); err != nil {
		return err
	}
	var framed []byte
	if framing == nil {
		framed = append(line, '\n')
	} else if framed, err = framing.frameEvent(w.written.eventTypeOf(event), event, line); err != nil {
		return err
	}
	if err = w.send(framed, w.trial.Push(event), false); err == nil {
		w.warn(w.written.Push(event))
	}
	return err
}

// Close ends the stream with its sentinel, if it has one, and leaves the destination open. If the
// stream may not end here, it returns an *OrderError and the writer stays open too.
func (w *Writer) Close() error {
	if w.err == errClosed {
		return nil
	}
	framing, err := w.begin()
	if err != nil {
		return err
	}
	var framed []byte
	if framing != nil && framing.Sentinel != nil {
		if framed, err = serverSentFrame(framing.SentinelName, []byte(*framing.Sentinel)); err != nil {
			return err
		}
	}
	findings := w.trial.finish(framed != nil)
	if err = w.send(framed, findings, true); err == nil {
		w.err = errClosed
		w.warn(findings)
	}
	return err
}

func (w *Writer) begin() (*serverFraming, error) {
	if w.err != nil {
		return nil, w.err
	}
	w.trial.OneWay, w.written.OneWay = w.OneWay, w.OneWay
	return framingFor(w.Format)
}

func (w *Writer) numbered(event Event) ([]byte, error) {
	line, err := Encode(event)
	if err != nil {
		return nil, err
	}
	t := w.written.eventTypeOf(event)
	value := t.valueOf(event)
	if number, ok := w.written.checkers[t.envelope].dueNumber(value, t.kindOf(value)); ok {
		return withMember(line, t.rules.Sequence.Field, strconv.FormatInt(number, 10)), nil
	}
	return line, nil
}

func (w *Writer) send(framed []byte, findings []Finding, isEnd bool) error {
	if broken := without(findings, func(f Finding) bool { return f.Severity != "error" }); broken != nil {
		w.trial.undo(&w.written, isEnd)
		return &OrderError{broken}
	}
	if len(framed) == 0 {
		return nil
	}
	if _, w.err = w.destination.Write(framed); w.err == nil {
		switch flusher := w.destination.(type) {
		case interface{ Flush() error }:
			w.err = flusher.Flush()
		case interface{ Flush() }:
			flusher.Flush()
		}
	}
	return w.err
}

func (w *Writer) warn(findings []Finding) {
	if w.OnWarning != nil {
		for _, each := range findings {
			w.OnWarning(each)
		}
	}
}

// withMember sets a member in compact JSON, and adds the objects that lead to it. Something on the
// way that is no object is left for the decoder to refuse.
func withMember(line []byte, steps []string, value string) []byte {
	d := decoders.Get().(*decoder)
	defer d.release()
	if !d.index(line) {
		return line
	}
	n := root
	for len(steps) > 0 && d.lookUp(n, steps[0]) != missing {
		n, steps = d.lookUp(n, steps[0]), steps[1:]
	}
	start, end := d.tokens[n].start, d.tokens[n].end
	if len(steps) > 0 {
		if d.kind(n) != objectKind {
			return line
		}
		for i := len(steps) - 1; i >= 0; i-- {
			value = "{" + string(appendQuoted(nil, steps[i])) + ":" + value + "}"
		}
		if isEmpty := d.next(n) == n+1; !isEmpty {
			start, value = end-1, ","+value[1:]
		}
	}
	return bytes.Join([][]byte{line[:start], []byte(value), line[end:]}, nil)
}

func (f *serverFraming) frameEvent(t *eventType, event Event, line []byte) ([]byte, error) {
	if f.DataForm == "text" {
		return f.frameBareText(line)
	}
	if f.Naming == "any" || f.Naming == "optional" {
		return serverSentFrame("", line)
	}
	value := t.valueOf(event)
	name := serverSentName(t, value)
	if f.Naming == "required" {
		return serverSentFrame(name, line)
	}
	data := value.at([]string{"data"})
	text, isText := data.text()
	isText = isText && f.DataForms[name] == "text"
	if isText && f.survivesAsText(text) && !strings.HasPrefix(strings.TrimSpace(text), `"`) {
		return serverSentFrame(name, []byte(strings.ToValidUTF8(text, "?")))
	}
	return serverSentFrame(name, data.encoded())
}

// frameBareText takes a JSON string. Where all data is text, there are no quotes to fall back on.
func (f *serverFraming) frameBareText(line []byte) ([]byte, error) {
	text := strings.ToValidUTF8(string(appendUnescaped(nil, line[1:len(line)-1])), "?")
	if !f.survivesAsText(text) || f.isSkipped("", []byte(text)) {
		return nil, &DecodeError{Reason: "a reader would not get this text back from a server-sent event"}
	}
	return serverSentFrame("", []byte(text))
}

// serverSentName returns the tag or else the member that tells the kind, such as error.
func serverSentName(t *eventType, event wireValue) string {
	if tag, ok := t.rules.Kinds.statedTag(event); ok {
		return tag
	}
	name := t.kindOf(event).name
	for _, key := range t.rules.Kinds.Keys {
		if key[1] == name {
			return key[0]
		}
	}
	return name
}

func (f *serverFraming) survivesAsText(text string) bool {
	return strings.TrimSpace(text) != f.sentinelText() && !strings.Contains(text, "\r")
}

func serverSentFrame(name string, data []byte) ([]byte, error) {
	if strings.ContainsAny(name, "\r\n") {
		return nil, errors.New(`a kind with a line break cannot stand in an "event:" line`)
	}
	head := "data: "
	if name != "" {
		head = "event: " + strings.ToValidUTF8(name, "?") + "\n" + head
	}
	data = bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: "))
	return bytes.Join([][]byte{[]byte(head), data, []byte("\n\n")}, nil), nil
}
