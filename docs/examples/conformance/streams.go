// Answers `runwire conformance --test TEST` for Go bindings in the folder events of a module named
// example. Its last argument is TEST.
package main

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing/iotest"

	"example/events"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verify(verifier *events.Verifier, line []byte) []events.Finding {
	if len(line) == 0 {
		return verifier.End(false)
	}
	return verifier.Push(must(events.Decode(line)))
}

func readBytewise(line string) []events.Event {
	format, digits, _ := strings.Cut(line, " ")
	reader := events.NewReader(iotest.OneByteReader(hex.NewDecoder(strings.NewReader(digits))))
	reader.Format = events.StreamFormat(format)
	found := []events.Event{}
	for {
		event, err := reader.Read()
		if err == io.EOF {
			return found
		} else if _, isBadEvent := err.(*events.ReadError); err != nil && !isBadEvent {
			panic(err)
		}
		found = append(found, event)
	}
}

func main() {
	var verifier events.Verifier
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var answer any
		if os.Args[len(os.Args)-1] == "reader" {
			answer = readBytewise(lines.Text())
		} else {
			answer = append([]events.Finding{}, verify(&verifier, lines.Bytes())...)
		}
		fmt.Printf("ok %s\n", must(json.Marshal(answer)))
	}
}
