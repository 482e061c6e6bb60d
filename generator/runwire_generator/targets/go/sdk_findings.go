package events

import (
	"fmt"
	"strings"
)

// Finding is a broken rule. It quotes no text of the stream.
type Finding struct {
	// Rule is an id such as unopened.
	Rule string `json:"rule"`
	// Severity is error, warning or note.
	Severity string `json:"severity"`
	Scope    string `json:"scope"`
	Message  string `json:"message"`
	// Position is that of the event that it is about, from 1. For unclosed, that is the opening one.
	Position int `json:"position"`
	// Pointer is the field that it is about, if there is one.
	Pointer string `json:"pointer"`
}

func (f Finding) String() string {
	return fmt.Sprintf("event %d: %s %s: %s", f.Position, f.Severity, f.Rule, f.Message)
}

func (c *checker) addFinding(rule string, level int, scope string, position int, message, pointer string) {
	if level > 0 {
		c.findings = append(c.findings, Finding{rule, severities[level], scope, message, position, pointer})
	}
}

// report adds a finding, unless the instance or the given parent is silenced.
func (c *checker) report(i, parent *instance, rule string, position int, message, pointer string) bool {
	scope := &c.tables.Scopes[i.scope]
	level := scope.Levels[rule]
	if c.run.mayLackEvents || level <= i.silence || parent != nil && level <= parent.silence {
		return false
	}
	i.silence = level
	c.addFinding(rule, level, scope.Name, position, message, pointer)
	return true
}

func (c *checker) reportCell(i, parent *instance, a *action, row *stateRow) bool {
	rule, event := row.Cells[a.Column].Rule, a.Name
	if event == "" && c.kind.isListed {
		event = c.kind.name
	}
	return c.report(i, parent, rule, c.position, cellMessage(rule, c.this(a.Scope), row, event), a.Pointer)
}

// this names an instance of a scope in a message.
func (c *checker) this(scope int) string {
	if c.tables.isRun(scope) {
		return "the run"
	}
	return "this " + c.tables.Scopes[scope].Name
}

// cellMessage takes what the catalog calls the event, if anything.
func cellMessage(rule, this string, row *stateRow, event string) string {
	expected := oneOf(without(row.Expected, func(word string) bool { return word == event }))
	switch {
	case rule == "missing-start":
		return "the run has not started: expected " + orElse(expected, "its start") + " first"
	case rule == "already-open":
		return this + " is already open"
	case rule == "reused":
		return this + " has ended, and cannot begin again"
	case rule == "out-of-order":
		message := this + " cannot have " + orElse(event, "this event") + " here"
		if expected == "" {
			return message
		}
		return message + ": expected " + expected
	case row.HasEnded:
		return this + " has ended"
	case expected == "":
		return this + " is not open"
	}
	return this + " is not open: expected " + expected + " first"
}

func unclosedMessage(this string, row *stateRow) string {
	if len(row.Awaited) == 0 {
		return this + " is never closed"
	}
	return this + " never gets " + oneOf(row.Awaited)
}

func oneOf(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
