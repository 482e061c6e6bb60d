// test_go_sdk.py generates these packages, and runs this file with `go test`.
package example

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"example/named"
	"example/reply"
	"example/rpc"
	"example/tokens"
)

func equal(t *testing.T, got, expected any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// readAll gives each event as JSON, and each bad one as its line.
func readAll(reader *reply.Reader) (found []string) {
	for {
		var bad *reply.ReadError
		if event, err := reader.Read(); errors.As(err, &bad) {
			found = append(found, fmt.Sprint(bad.Line))
		} else if err != nil {
			return append(found, err.Error())
		} else {
			found = append(found, string(must(reply.Encode(event))))
		}
	}
}

func wholeAndBytewise(text string) []io.Reader {
	bytewise := iotest.OneByteReader(strings.NewReader(text))
	return []io.Reader{iotest.DataErrReader(strings.NewReader(text)), bytewise}
}

func TestFindingsQuoteNoText(t *testing.T) {
	var verifier reply.Verifier
	equal(t, verifier.Push(&reply.StartEvent{}), "[]")
	equal(t, verifier.Push(&reply.OpenEvent{N: 1, ID: "secret", Role: "secret"}), "[]")
	found := verifier.Push(&reply.DeltaEvent{N: 2, ID: "secret", Role: "secret2"})
	equal(t, found, "[event 3: error mismatch: differs from what this block began with]")
	equal(t, found[0].Scope+found[0].Pointer, "block/role")
	verifier.Push(nil)
	verifier.Push((*reply.OpenEvent)(nil))
	equal(t, verifier.End(false)[0].Rule, "missing-end")
	equal(t, verifier.Push(&reply.StartEvent{}), "[]")
}

func TestARefusedEventLeavesNoTrace(t *testing.T) {
	var file bytes.Buffer
	writer := reply.NewWriter(&file)
	rule := func(err error) string {
		if refusal, ok := err.(*reply.OrderError); ok {
			return refusal.Findings[0].Rule
		}
		return fmt.Sprint(err)
	}
	equal(t, rule(writer.Write(&reply.StopEvent{})), "missing-start")
	equal(t, writer.Write(&reply.StartEvent{}), nil)
	equal(t, writer.Write(&reply.OpenEvent{ID: "a", Role: "r"}), nil)
	equal(t, writer.Write(&reply.OpenEvent{ID: "b", Role: "r"}), nil)
	delta := &reply.DeltaEvent{ID: "a", Role: "r", Text: "x"}
	for i := 0; i < 2; i++ {
		equal(t, writer.Write(delta), nil)
		equal(t, rule(writer.Write(&reply.DeltaEvent{ID: "a", Text: "?"})), "mismatch")
		equal(t, rule(writer.Write(&reply.CloseEvent{ID: "a", Whole: "?"})), "bad-join")
		equal(t, rule(writer.Write(&reply.StopEvent{})), "unclosed")
		equal(t, rule(writer.Close()), "missing-end")
		equal(t, writer.Write(nil), "cannot encode a nil event")
	}
	equal(t, delta.N, 0)
	equal(t, writer.Write(&reply.CloseEvent{ID: "a", Whole: "xx"}), nil)
	equal(t, writer.Write(&reply.CloseEvent{ID: "b"}), nil)
	for _, event := range []reply.Event{&reply.StopEvent{}, &reply.StartEvent{N: 9}, &reply.StopEvent{}} {
		equal(t, writer.Write(event), nil)
	}
	equal(t, writer.Close(), nil)
	equal(t, writer.Close(), nil)
	equal(t, writer.Write(&reply.StartEvent{}), "the writer is closed")

	frames := strings.Split(file.String(), "\n\n")
	equal(t, frames[0], "event: start\n"+`data: {"type":"start","n":0}`)
	equal(t, frames[7:], []string{
		"event: stop\n" + `data: {"type":"stop","n":7}`,
		"event: start\n" + `data: {"type":"start","n":0}`,
		"event: stop\n" + `data: {"type":"stop","n":1}`,
		"data: [END]", "",
	})
}

func TestChunksMayEndAnywhere(t *testing.T) {
	start, stop := `{"type":"start","n":0,"é":1}`, `{"type":"stop","n":1}`
	serverSent := ": hi\nevent: start\ndata: {\"type\":\"start\",\ndata:\"n\":0,\"é\":1}\n\n" +
		"event: ping\ndata: {}\n\nid: 1\ndata: " + stop
	for _, text := range []string{start + "\n\n" + stop, serverSent, serverSent + "\n\ndata: [END]\n\ndata: x\n\n"} {
		for _, newline := range []string{"\n", "\r", "\r\n"} {
			for _, source := range wholeAndBytewise("\ufeff" + strings.ReplaceAll(text, "\n", newline)) {
				reader := reply.NewReader(source)
				equal(t, readAll(reader), []string{start, stop, "EOF"})
				equal(t, reader.SawSentinel(), strings.Contains(text, "[END]"))
			}
		}
	}
}

func TestReadingGoesOnAfterBadEvents(t *testing.T) {
	for frame, lines := range map[string]string{"%s\n": "1 2 3 4", "data: %s\n\n": "1 3 5 7"} {
		text, stop := "", `{"type":"stop","n":1}`
		for _, event := range []string{strings.Repeat("x", 99), stop + "          ", "{", `{"type":"stop"}`, stop} {
			text += fmt.Sprintf(frame, event)
		}
		for _, source := range wholeAndBytewise(text) {
			reader := reply.NewReader(source)
			reader.MaxBytes = 30
			equal(t, readAll(reader), []string{lines, stop, "EOF"})
		}
	}
}

func TestALongLineIsRefusedBeforeItEnds(t *testing.T) {
	failure := iotest.ErrReader(errors.New("lost"))
	reader := reply.NewReader(io.MultiReader(strings.NewReader(strings.Repeat("x", 2000)), failure))
	reader.MaxBytes = 1000
	_, err := reader.Read()
	equal(t, err, "line 1: the event is longer than 1000 bytes")
	equal(t, readAll(reader), "[lost]")
}

func TestNamesCanBeTheKinds(t *testing.T) {
	events := []named.Event{must(named.Decode([]byte(`{"event":"step","data":{"n":1}}`)))}
	for _, text := range []string{"a\n b", "12", `"q"`, "\r", ""} {
		events = append(events, &named.LogEvent{Data: text})
	}
	var file bytes.Buffer
	writer := named.NewWriter(&file)
	for _, event := range events {
		equal(t, writer.Write(event), nil)
	}
	equal(t, strings.Split(file.String(), "\n\n")[:2], "[event: step\ndata: {\"n\":1} event: log\ndata: a\ndata:  b]")
	reader := named.NewReader(&file)
	for _, event := range events {
		equal(t, must(reader.Read()), event)
	}
	equal(t, named.KindOf(events[0]), named.KindStep)
	equal(t, named.SDKKindOf, "of")
}

func TestTextIsWrittenBareOrRefused(t *testing.T) {
	var file bytes.Buffer
	writer := tokens.NewWriter(&file)
	for i, text := range []string{`"a"`, " ", "b\nc", "", "a\r", "[END]"} {
		equal(t, writer.Write(must(tokens.FromValue[tokens.Event](text))) == nil, i < 3)
	}
	equal(t, file.String(), "data: \"a\"\n\ndata:  \n\ndata: b\ndata: c\n\n")
}

func TestAReadErrorQuotesNoKeyOfAMap(t *testing.T) {
	_, err := named.NewReader(strings.NewReader("event: of\ndata: " + `{"counts":{"secret":"1"}}`)).Read()
	equal(t, err, "line 2: /data/counts/*: expected integer, got string")
}

func TestResultsGoByTheirMethod(t *testing.T) {
	equal(t, must(rpc.DecodeResult("add", map[string]any{"sum": 3.0})).(*rpc.Writer).Sum, 3)
	equal(t, must(rpc.DecodeResult("unlisted", 5)), 5)
	_, err := rpc.DecodeResult("add", json.RawMessage(`{}`))
	equal(t, err, "/sum: a required field is missing")

	findings := func(method, result string, oneWay bool) int {
		verifier := rpc.Verifier{OneWay: oneWay}
		verifier.Push(must(rpc.Decode([]byte(`{"id":1,"method":"` + method + `"}`))))
		return len(verifier.Push(must(rpc.Decode([]byte(`{"id":1.0,"result":` + result + `}`)))))
	}
	equal(t, findings("add", `{"sum":3}`, false)+findings("log", "null", false), 0)
	equal(t, findings("add", `{"sum":"3"}`, false)+findings("add", "null", false)+findings("log", "1", false), 3)
	equal(t, findings("log", "1", true), 0)
}

func TestTheSchemasNamesWin(t *testing.T) {
	var file bytes.Buffer
	var writer *rpc.SDKWriter = rpc.NewWriter(&file)
	equal(t, writer.Write(must(rpc.Decode([]byte(`{"id":1,"method":"add"}`)))), nil)
	equal(t, file.String(), `{"id":1,"method":"add"}`+"\n")
}

func TestAnyTypeIsDecoded(t *testing.T) {
	equal(t, fmt.Sprintf("%T", must(rpc.DecodeAs[rpc.Choice]([]byte(`{"a":1}`)))), "*rpc.Few")
	parsed := map[string]any{"b": 1, "c": []any{nil}}
	equal(t, fmt.Sprintf("%T", must(rpc.FromValue[rpc.Choice](parsed))), "*rpc.Many")
	equal(t, must(named.FromValue[named.Event](map[string]any{"event": "log", "data": "x"})).(*named.LogEvent).Data, "x")
	equal(t, must(rpc.FromValue[float64](1e20)), 1e20)
	equal(t, must(rpc.DecodeAs[struct{ A int }]([]byte(`{"a":1}`))).A, 1)
	parsed["self"] = parsed
	_, err := rpc.FromValue[rpc.Few](parsed)
	equal(t, err, "the value nests too deeply")
}

func TestLargeIntegersFit(t *testing.T) {
	large := must(rpc.DecodeAs[rpc.Large]([]byte(`{"hash":18446744073709551615,"c":1e20}`)))
	equal(t, large.Hash, "18446744073709551615")
	equal(t, large.C, 1e20)
	equal(t, must(rpc.DecodeAs[rpc.Large]([]byte(`{"hash":0,"c":100000000000000000000}`))).C, 1e20)
}
