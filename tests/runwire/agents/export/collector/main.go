// Decodes each line with the OpenTelemetry Collector's own decoder, and prints what that made of it.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<28)
	for lines.Scan() {
		traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(lines.Bytes())
		if err != nil {
			log.Fatal(err)
		}
		again, err := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\n", again)
	}
}
