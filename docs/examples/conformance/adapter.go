// Answers `runwire conformance` for Go bindings in the folder events of a module named example.
package main

import (
	"bufio"
	"fmt"
	"os"

	"example/events"
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		event, err := events.Decode(lines.Bytes())
		if err != nil {
			fmt.Println("error", err)
			continue
		}
		line, err := events.Encode(event)
		if err != nil {
			panic(err)
		}
		fmt.Printf("ok %s\n", line)
	}
}
