package events

import "fmt"

// This file adds runs, sequence numbers and counters to the scopes. An event goes to the run that
// it names, or else to the latest. Where a run's numbers go 1, 2, 4, the third event gets
// sequence-gap, and the run may then lack events, so its scopes report nothing until it begins anew.

func (c *checker) take(event wireValue, members []*member, kind *eventKind, position int) {
	if c.run == nil || len(c.rules.Run) > 0 {
		c.enterRun(c.runIDOf(event))
	}
	c.subject[0], c.members, c.kind, c.position, c.keyID = event, members, kind, position, 0
	c.run.position = position
	if sequence := c.rules.Sequence; sequence != nil && len(sequence.Kinds) == 0 {
		c.checkNumber(event)
	}
	for _, a := range kind.actions[:kind.opening] {
		if !a.isBare || !c.changesNothing(a) {
			c.apply(a)
		}
	}
	// Other numbers are checked once the event has had its chance to reopen the run.
	if kind.isNumbered {
		c.checkNumber(event)
	}
	if kind.isListed && len(c.rules.Counters) > 0 {
		c.checkCounters(event)
	}
	for _, a := range kind.actions[kind.opening:] {
		c.apply(a)
	}
}

// changesNothing takes a bare action.
func (c *checker) changesNothing(a *action) bool {
	i := c.run.byScope[a.Scope].latest
	if i == nil {
		return false
	}
	cell := &c.tables.Scopes[a.Scope].Rows[i.state].Cells[a.Column]
	return cell.isPlain && cell.State == i.state
}

func (c *checker) finish() {
	for _, run := range c.runs {
		c.run, c.position = run, run.position
		isProven := run.id != noRunID && c.rules.IDsProveRuns
		// Odd events beside a run, which need no start, need no end either.
		c.endRun(run.state != 0 || len(c.runs) == 1 || isProven)
	}
}

func (c *checker) runIDOf(event wireValue) string {
	if len(c.rules.Run) > 0 {
		if stated := event.at(c.rules.Run); stated.isThere() {
			if text, ok := stated.text(); ok {
				return text
			}
			if number := stated.scalar(); number.isNumber() {
				text, _ := number.name()
				return text
			}
		}
	}
	if c.run == nil {
		return noRunID
	}
	return c.run.id
}

func (c *checker) enterRun(id string) {
	if c.run == nil || c.run.id != id {
		if c.run = c.findRun(id); c.run == nil {
			c.run = c.addRun(id)
		}
	}
}

func (c *checker) findRun(id string) *runState {
	if index, ok := c.runIndexes[id]; ok {
		return c.runs[index]
	}
	return nil
}

func (c *checker) addRun(id string) *runState {
	run := &runState{id: id, byScope: make([]keyIndex, len(c.tables.Scopes))}
	c.restartNumbers(run)
	c.runIndexes[id] = len(c.runs)
	c.runs = append(c.runs, run)
	return run
}

func (c *checker) restartNumbers(run *runState) {
	if sequence := c.rules.Sequence; sequence != nil {
		run.next, run.fallen = sequence.First, fallenNumber{}
	}
}

// reopen is called when the run begins anew, so that what was lost before does no more harm.
func (c *checker) reopen() {
	c.run.counts = nil
	if sequence := c.rules.Sequence; sequence == nil || len(sequence.Kinds) > 0 {
		c.restartNumbers(c.run)
	} else if !sequence.MayRestart {
		return // The numbers carry over, and with them any doubt.
	}
	if c.run.mayLackEvents {
		c.forgetAll(&c.run.outermost)
		c.run.mayLackEvents = false
	}
}

// dueNumber returns the sequence number that an event should have, if it is numbered.
func (c *checker) dueNumber(event wireValue, kind *eventKind) (int64, bool) {
	sequence := c.rules.Sequence
	if sequence == nil || len(sequence.Kinds) > 0 && !kind.isNumbered {
		return 0, false
	}
	run := c.findRun(c.runIDOf(event))
	if run == nil {
		return sequence.First, true
	}
	mayRestart := len(sequence.Kinds) > 0 || sequence.MayRestart && c.hasEnded(run)
	if mayRestart && c.wouldReopen(run, kind) {
		return sequence.First, true
	}
	return run.next, true
}

func (c *checker) wouldReopen(run *runState, kind *eventKind) bool {
	for _, a := range kind.actions {
		if c.tables.isRun(a.Scope) && run.state != 0 && len(a.Where) == 0 &&
			c.tables.Scopes[a.Scope].Rows[run.state].Cells[a.Column].Begins {
			return true
		}
	}
	return false
}

func (c *checker) checkNumber(event wireValue) {
	run, sequence := c.run, c.rules.Sequence
	stated := event.at(sequence.Field).scalar()
	if !stated.isNumber() {
		return
	}
	number := stated.truncated()
	if sequence.MayRestart && number == sequence.First && c.hasEnded(run) {
		c.restartNumbers(run)
	}
	due := run.next
	if number < due && (due != sequence.First || run.fallen.isSet) {
		run.mayLackEvents = true
		// Events that count on from one that fell are the same fault.
		if run.fallen != (fallenNumber{true, number - 1, due}) {
			message := fmt.Sprintf("%s follows %d", stated.shown(), due-1)
			c.addFinding("sequence-order", sequence.OrderLevel, "run", c.position, message, sequence.Pointer)
		}
		run.fallen = fallenNumber{true, number, due}
		return
	}
	run.next = number + 1
	if number < due { // A count that starts below the first number.
		run.fallen = fallenNumber{true, number, run.next}
	} else if number > due && sequence.GapLevel > 0 {
		run.mayLackEvents = true
		message := fmt.Sprintf("the number is %s: expected %d", stated.shown(), due)
		c.addFinding("sequence-gap", sequence.GapLevel, "run", c.position, message, sequence.Pointer)
	}
}

func (c *checker) checkCounters(event wireValue) {
	for n := range c.rules.Counters {
		counter := &c.rules.Counters[n]
		value := event.at(counter.Field).scalar()
		if !value.isNumber() {
			continue
		}
		if c.run.counts == nil {
			c.run.counts = make([]scalar, len(c.rules.Counters))
		}
		previous := c.run.counts[n]
		c.run.counts[n] = value
		if previous.isNumber() && value.isBelow(previous) && !(c.kind.isNumbered && counter.IsSequence) {
			message := "falls from " + previous.shown() + " to " + value.shown()
			c.addFinding("sequence-order", counter.Level, "run", c.position, message, counter.Pointer)
		}
	}
}

// restore goes back to the state of an earlier checker. Without allRuns, only the latest differs.
func (c *checker) restore(earlier *checker, allRuns bool) {
	changed := c.runs
	if !allRuns && c.run != nil {
		changed = []*runState{c.run}
	}
	for _, run := range changed {
		if before := earlier.findRun(run.id); before != nil {
			c.runs[c.runIndexes[run.id]] = before.copied()
		} else {
			delete(c.runIndexes, run.id)
		}
	}
	c.runs, c.run, c.joinedCharacters = c.runs[:len(earlier.runs)], nil, earlier.joinedCharacters
	if earlier.run != nil {
		c.run = c.findRun(earlier.run.id)
	}
}
