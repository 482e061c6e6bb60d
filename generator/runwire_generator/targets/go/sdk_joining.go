package events

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"unicode/utf8"
)

// mostJoined is how many characters of joined text are held at a time, for all runs.
const mostJoined = 1 << 24

func (c *checker) join(i *instance, check *joinCheck) {
	if part, ok := c.readFirst(check.Parts).text(); ok {
		c.addPart(i, part)
	}
	if i.joined.hasBegun && !i.joined.isTooBig {
		// This conversion copies nothing, and lengths are compared first.
		if whole, ok := c.readFirst(check.Equals).text(); ok && whole != string(i.joined.text) {
			message := "this differs from the joined parts of its " + c.tables.Scopes[i.scope].Name
			c.report(i, nil, "bad-join", c.position, message, "")
		}
	}
}

func (c *checker) addPart(i *instance, part string) {
	if i.joined.isTooBig {
		return
	}
	characters := utf8.RuneCountInString(part)
	if c.joinedCharacters+characters > mostJoined {
		c.takeJoined(i)
		i.joined = joinedText{hasBegun: true, isTooBig: true}
		message := "the joined parts of " + c.this(i.scope) + " are too long to check"
		c.addFinding("order-limit", warningLevel, c.tables.Scopes[i.scope].Name, c.position, message, "")
		return
	}
	i.joined.hasBegun, i.joined.text = true, append(i.joined.text, part...)
	i.joined.characters += characters
	c.joinedCharacters += characters
}

func (c *checker) takeJoined(i *instance) []byte {
	if !i.joined.hasBegun {
		return nil
	}
	text := i.joined.text
	c.joinedCharacters -= i.joined.characters
	i.joined = joinedText{}
	return text
}

func (c *checker) checkJoinedJSON(i *instance) {
	text, demand := c.takeJoined(i), c.tables.Scopes[i.scope].JoinedJSON
	if len(text) > 0 && demand != "" && !isJSON(text, demand == "prefix") {
		c.report(i, nil, "bad-join", c.position, "the joined parts of "+c.this(i.scope)+" are not JSON", "")
	}
}

// isJSON also passes a text that nests too deeply to tell.
func isJSON(text []byte, mayBeCutOff bool) bool {
	d := decoders.Get().(*decoder)
	defer d.release()
	if d.index(text) {
		return true
	}
	// encoding/json is slower, but says why.
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return mayBeCutOff
	}
	return err != nil && strings.Contains(err.Error(), "max depth")
}
