package events

import (
	"bytes"
	"io"
)

const (
	byteOrderMark = "\ufeff"
	chunkBytes    = 64 << 10
	// lineOverhead is how much longer than its event a line can be.
	lineOverhead = len(byteOrderMark + "data: ")
	// mostEmptyReads keeps a broken source from stalling a reader, as in bufio.
	mostEmptyReads = 100
)

// A lineSplitter cuts a stream into lines, and never waits for more than the end of one.
type lineSplitter struct {
	source io.Reader
	err    error
	// unread is the rest of chunk, with every line end as one LF. held is the start of a line.
	chunk, unread, held  []byte
	followsCR, skipsLine bool
	// number is that of the latest line.
	number int
}

// next returns a line, which the next call may overwrite. One that passes the limit is returned at
// once, cut off, and its rest is dropped.
func (s *lineSplitter) next(maxBytes int) (line []byte, isCut bool, err error) {
	line = s.held[:0]
	for isWhole := false; !isWhole && !isCut; {
		if len(s.unread) == 0 && !s.fill() {
			if s.err != io.EOF || len(line) == 0 {
				return nil, false, s.err
			}
			break // The last line needs no end.
		}
		var piece []byte
		piece, s.unread, isWhole = bytes.Cut(s.unread, []byte{'\n'})
		if s.skipsLine {
			s.skipsLine, isWhole = !isWhole, false
			continue
		}
		if len(line) == 0 && isWhole {
			line = piece
		} else {
			line = append(line, piece...)
			s.held = line
		}
		isCut = len(line)-lineOverhead > maxBytes
		s.skipsLine = isCut && !isWhole
	}
	if cap(s.held) > largestPooled {
		s.held = nil
	}
	if s.number++; s.number == 1 {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	}
	return line, isCut, nil
}

func (s *lineSplitter) fill() bool {
	if s.chunk == nil {
		s.chunk = make([]byte, chunkBytes)
	}
	for reads := 0; len(s.unread) == 0 && s.err == nil; reads++ {
		if reads == mostEmptyReads {
			s.err = io.ErrNoProgress
			break
		}
		var count int
		count, s.err = s.source.Read(s.chunk)
		s.unread = s.withPlainLineEnds(s.chunk[:count])
	}
	return len(s.unread) > 0
}

// withPlainLineEnds turns CR and CRLF into LF, in place. The two may be in different chunks.
func (s *lineSplitter) withPlainLineEnds(chunk []byte) []byte {
	if !s.followsCR && bytes.IndexByte(chunk, '\r') < 0 {
		return chunk
	}
	out := chunk[:0]
	for _, c := range chunk {
		if c == '\r' {
			out = append(out, '\n')
		} else if c != '\n' || !s.followsCR {
			out = append(out, c)
		}
		s.followsCR = c == '\r'
	}
	return out
}

// A frame is the text of one event: a line of JSON Lines, or the name and data of a server-sent one.
type frame struct {
	line      int
	name      string
	data      []byte
	isTooLong bool
}

// A frameSplitter cuts a stream into frames. These lines give frame{line: 2, name: "a", data: "1\n2"}:
//
//	event: a
//	data: 1
//	data: 2
//
// What passes the size limit is reported at once, and dropped up to the end of its event.
type frameSplitter struct {
	lines lineSplitter
	// format is empty until the first line that is not blank has told it.
	format StreamFormat
	// pending is the server-sent event at hand. Its line is that of its first data.
	pending frame
}

func (s *frameSplitter) next(maxBytes int) (frame, error) {
	for {
		line, isCut, err := s.lines.next(maxBytes)
		if err == io.EOF && s.pending.line > 0 {
			line, err = nil, nil // The last event needs no blank line.
		}
		if err != nil {
			return frame{}, err
		}
		isBlank := len(trimBlanks(line)) == 0
		if s.format == "" && !isBlank {
			s.format = formatOf(line)
		}
		if s.format == ServerSentEvents {
			if whole, ok := s.takeServerSent(line, isCut, maxBytes); ok {
				return whole, nil
			}
		} else if isCut || !isBlank {
			return frame{line: s.lines.number, data: line, isTooLong: isCut || len(line) > maxBytes}, nil
		}
	}
}

func formatOf(line []byte) StreamFormat {
	field, _, _ := bytes.Cut(line, []byte{':'})
	switch string(field) {
	case "", "data", "event", "id", "retry":
		return ServerSentEvents
	}
	return JSONLines
}

func (s *frameSplitter) takeServerSent(line []byte, isCut bool, maxBytes int) (frame, bool) {
	pending := &s.pending
	if len(line) == 0 {
		whole := *pending
		*pending = frame{}
		if cap(whole.data) <= largestPooled {
			pending.data = whole.data[:0]
		}
		return whole, whole.line > 0 && !whole.isTooLong
	}
	field, value, _ := bytes.Cut(line, []byte{':'})
	value = bytes.TrimPrefix(value, []byte{' '})
	switch isComment := len(field) == 0; {
	case isComment || pending.isTooLong:
		return frame{}, false
	case isCut:
	case string(field) == "event":
		pending.name = string(value)
	case string(field) == "data":
		if pending.line == 0 {
			pending.line = s.lines.number
		} else {
			pending.data = append(pending.data, '\n')
		}
		pending.data = append(pending.data, value...)
	}
	if !isCut && len(pending.data) <= maxBytes {
		return frame{}, false
	}
	if pending.line == 0 {
		pending.line = s.lines.number
	}
	pending.data, pending.isTooLong = nil, true
	return *pending, true
}
