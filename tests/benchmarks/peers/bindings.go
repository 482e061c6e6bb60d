// Times Go bindings against encoding/json, for languages.py.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"example/events"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func untyped(line []byte) (value any, err error) {
	err = json.Unmarshal(line, &value)
	return value, err
}

// Processor time counts the collector's work on other cores too.
func processorTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func seconds[In, Out any](inputs []In, job func(In) (Out, error)) float64 {
	runtime.GC()
	started := processorTime()
	for _, input := range inputs {
		must(job(input))
	}
	return (processorTime() - started).Seconds()
}

// Events are decoded a few at a time, so that they are as fresh in the cache as those of a stream.
func secondsOfPush(lines [][]byte) float64 {
	var verifier events.Verifier
	var spent time.Duration
	batch := make([]events.Event, 0, 64)
	runtime.GC()
	for i, line := range lines {
		if batch = append(batch, must(events.Decode(line))); len(batch) < cap(batch) && i < len(lines)-1 {
			continue
		}
		started := time.Now()
		for _, event := range batch {
			verifier.Push(event)
		}
		spent, batch = spent+time.Since(started), batch[:0]
	}
	return spent.Seconds()
}

func main() {
	lines := bytes.Split(bytes.TrimSpace(must(os.ReadFile(os.Args[1]))), []byte("\n"))
	rounds := must(strconv.Atoi(os.Args[2]))
	for i := 0; i < rounds; i++ {
		fmt.Println("Decode", len(lines), seconds(lines, events.Decode), seconds(lines, untyped))
	}
	for i := 0; i < rounds; i++ {
		fmt.Println("Push", len(lines), secondsOfPush(lines), seconds(lines, events.Decode))
	}
	var typed []events.Event
	var plain []any
	for _, line := range lines {
		typed, plain = append(typed, must(events.Decode(line))), append(plain, must(untyped(line)))
	}
	for i := 0; i < rounds; i++ {
		fmt.Println("Encode", len(typed), seconds(typed, events.Encode), seconds(plain, json.Marshal))
	}
}
