package events

import "fmt"

// mostInstances is how many one run remembers at a time.
const mostInstances = 250_000

// mostSpare is how many forgotten instances are kept, to save allocations.
const mostSpare = 64

// A checker applies the rules of one envelope. This file runs the tables of its scopes.
//
// Each action of an event reads a key, and step looks up the cell for the state of the instance
// with that key. Take "start delta* stop", keyed by /id:
//
//	{"type": "start", "id": 1}    no instance 1; the cell begins one, in state 1
//	{"type": "delta", "id": 2}    no instance 2; the cell reports unopened, and guesses one
//	{"type": "stop", "id": 2}     passes, thanks to the guess
//	the end of the input          instance 1 is not complete: unclosed
//
// Two things keep one fault from giving many findings. An instance that has had a finding is
// silenced, and so is the beginning of its children. And a run that may lack events gets no finding
// but missing-end, until it reopens.
type checker struct {
	protocol *protocol
	rules    *envelopeRules
	tables   *orderTables
	findings []Finding

	runs             []*runState
	runIndexes       map[string]int
	joinedCharacters int

	// The event at hand. subject has it, and then an item of each array that an action goes through.
	run      *runState
	kind     *eventKind
	position int
	subject  []wireValue
	// members is that of its eventType, or nil.
	members []*member

	// key is the latest that was read, and keyID that of its action, unless it was for another event.
	key, inheritedKey []byte
	keyID             int
	// spare has instances that are forgotten, to be used again, and keyText the latest new key.
	spare   []*instance
	keyText string
}

func (c *checker) read(field int) wireValue {
	if field < len(c.members) && c.members[field] != nil {
		m := c.members[field]
		value := m.of(c.subject[0].v)
		if m.form == pointerForm && value.IsNil() {
			return wireValue{}
		}
		return wireValue{m.layout, value}.unwrappedIfThere()
	}
	ref := &c.tables.Fields[field]
	return c.subject[len(ref.Arrays)].at(ref.Path)
}

func (c *checker) readFirst(fields []int) wireValue {
	for _, field := range fields {
		if value := c.read(field); value.isThere() {
			return value
		}
	}
	return wireValue{}
}

// readKey fails if a part that the key needs is absent, or is an object or an array.
func (c *checker) readKey(key *[]byte, fields []keyField) bool {
	*key = (*key)[:0]
	for _, each := range fields {
		part := c.read(each.Field).scalar()
		if part.class == containerScalar || part.class == nullScalar && !each.IsOptional {
			return false
		}
		*key = part.appendTo(*key)
	}
	return true
}

// apply takes the event or, if the action goes through arrays, each of their items.
func (c *checker) apply(a *action) {
	if depth := len(c.subject); depth <= len(a.Each) {
		c.applyToItems(a, depth)
		return
	}
	for i := range a.Where {
		if test := &a.Where[i]; contains(test.Values, c.read(test.Field).scalar()) == test.IsNegated {
			return
		}
	}
	if len(a.Key) == 0 {
		c.step(a, nil, a.IsTentative)
		return
	}
	if a.keyID == 0 || a.keyID != c.keyID {
		if c.keyID = 0; !c.readKey(&c.key, a.Key) {
			return
		}
		c.keyID = a.keyID
	}
	c.step(a, c.key, a.IsTentative)
}

func (c *checker) applyToItems(a *action, depth int) {
	c.read(a.Each[depth-1]).eachItem(func(item wireValue) {
		c.subject = append(c.subject, item)
		c.apply(a)
		c.subject = c.subject[:depth]
	})
}

// step moves the instance with a key. It returns that, unless the event is skipped.
func (c *checker) step(a *action, key []byte, isTentative bool) *instance {
	scope := &c.tables.Scopes[a.Scope]
	i := c.run.byScope[a.Scope].find(key)
	row := &scope.Rows[0]
	if i != nil {
		if i.below != nil && len(a.Matches) > 0 {
			i = c.chooseByMatch(i, a)
		}
		row = &scope.Rows[i.state]
	}
	cell := &row.Cells[a.Column]
	switch {
	case cell.Rule != "" && isTentative:
		return nil
	case cell.Begins:
		if i = c.begin(a, key, isTentative, row); i == nil {
			return nil
		}
	case i == nil:
		return nil
	case cell.Rule != "":
		c.reportCell(i, nil, a, row)
		if cell.Repeats {
			i.silence = 0
		}
		if row.HasEnded {
			return nil
		}
	case len(a.Matches) > 0:
		if message, pointer := c.mismatch(i, a); message != "" {
			c.report(i, nil, "mismatch", c.position, message, pointer)
		}
	}
	if a.Join != nil {
		c.join(i, a.Join)
	}

	if i.state = cell.State; !cell.isPlain {
		c.afterMove(i, scope, cell)
	}
	if c.tables.isRun(a.Scope) {
		c.run.state = cell.State
	}
	return i
}

func (c *checker) afterMove(i *instance, scope *scopeTable, cell *cell) {
	if cell.Aborts {
		c.forgetAll(&i.children)
		c.takeJoined(i)
	}
	if scope.Rows[i.state].IsFinal {
		c.settle(i)
		isRemembered := scope.IsKept || i.silence > 0 && !scope.Overlaps
		if i.below != nil || !isRemembered {
			c.run.remove(i)
		}
	} else if len(cell.DueChildren) > 0 && i.children.oldest != nil {
		c.demandComplete(i, &i.children, cell.DueChildren)
		// One that was reported is kept, so that its late end passes.
		c.forgetIf(&i.children, func(child *instance) bool {
			return child.silence == 0 && contains(cell.DueChildren, child.scope)
		})
	}
}

func (c *checker) begin(a *action, key []byte, isTentative bool, row *stateRow) *instance {
	run, scope, cell := c.run, &c.tables.Scopes[a.Scope], &row.Cells[a.Column]
	if cell.Rule == "unopened" && (scope.Levels[cell.Rule] == 0 || c.hasEnded(run)) {
		return nil
	}
	if run.size >= mostInstances {
		c.giveUp(a.Scope)
		return nil
	}
	var parent *instance
	if inParent := scope.InParent; inParent != nil {
		parentKey := keyPrefix(key, c.tables.Scopes[inParent.Scope].KeyLength)
		if parent = c.step(inParent, parentKey, isTentative || inParent.IsTentative); parent == nil {
			return nil
		}
	}

	i := c.newInstance(a.Scope, key, parent)
	// It is looked up only now, as a parent that begins anew forgets its children.
	if old := run.byScope[a.Scope].find(key); old != nil && cell.Stacks {
		i.below = old
	} else if old != nil {
		c.replace(old, i, cell.Rule)
	}
	if cell.Rule != "" {
		if isReported := c.reportCell(i, parent, a, row); cell.Rule == "unopened" && !isReported {
			return nil
		}
		i.isGuessed = cell.Rule == "unopened" || cell.Rule == "missing-start"
		run.mayLackEvents = run.mayLackEvents || cell.Rule == "missing-start"
	}
	if scope.FirstNumber != nil {
		if number, ok := lastNumber(key); ok {
			c.countChild(i, number, a, cell.Rule == "")
		}
	}
	run.add(i)
	if len(a.Matches) > 0 && !i.isGuessed {
		i.values = c.openingValues(a)
	}
	return i
}

func (c *checker) newInstance(scope int, key []byte, parent *instance) *instance {
	var i *instance
	if last := len(c.spare) - 1; last >= 0 {
		i, c.spare = c.spare[last], c.spare[:last]
		*i = instance{}
	} else {
		i = new(instance)
	}
	if len(key) > 0 {
		if c.keyText != string(key) { // One event often begins several scopes with one key.
			c.keyText = string(key)
		}
		i.key = c.keyText
	}
	i.scope, i.position, i.parent = scope, c.position, parent
	return i
}

func (c *checker) replace(old, successor *instance, rule string) {
	isRun := c.tables.isRun(old.scope)
	if rule != "" || old.isGuessed && !isRun {
		successor.silence = old.silence
	} else {
		c.settle(old)
	}
	c.forget(old)
	if isRun && rule != "already-open" {
		c.reopen()
	}
	successor.below = c.run.byScope[old.scope].newest(old.key)
}

func (c *checker) countChild(i *instance, number int64, a *action, isChecked bool) {
	f := c.run.familyOf(i)
	due, ok := f.numbers[i.scope]
	if !ok {
		due = *c.tables.Scopes[i.scope].FirstNumber
	}
	if f.numbers == nil {
		f.numbers = map[int]int64{}
	}
	f.numbers[i.scope] = number + 1
	if !isChecked || number == due {
		return
	}
	rule := "sequence-order"
	if number > due {
		rule = "sequence-gap"
	}
	message := fmt.Sprintf("%s has the number %d: expected %d", c.this(i.scope), number, due)
	if c.report(i, i.parent, rule, i.position, message, a.Pointer) {
		i.parent.silenceUpTo(i.silence)
	}
}

// settle checks the children and the joined text of an instance that is over, and lets go of both.
func (c *checker) settle(i *instance) {
	if i.children.oldest != nil {
		c.demandComplete(i, &i.children, nil)
		c.forgetAll(&i.children)
	}
	if i.joined.hasBegun {
		c.checkJoinedJSON(i)
	}
}

// demandComplete looks at the instances of some scopes or, given none, of all.
func (c *checker) demandComplete(parent *instance, f *family, scopes []int) {
	silence := 0
	for i := f.oldest; i != nil; i = i.newerSibling {
		row := &c.tables.Scopes[i.scope].Rows[i.state]
		switch {
		case scopes != nil && !contains(scopes, i.scope):
		case row.IsComplete:
			c.settle(i)
		case !c.report(i, parent, "unclosed", i.position, unclosedMessage(c.this(i.scope), row), ""):
			c.demandComplete(i, &i.children, nil)
		case i.silence > silence:
			silence = i.silence
		}
	}
	parent.silenceUpTo(silence) // Only now, so that every sibling gets its finding.
}

func (i *instance) silenceUpTo(level int) {
	if i != nil && i.silence < level {
		i.silence = level
	}
}

func (c *checker) forget(i *instance) {
	if i.children.oldest != nil {
		c.forgetAll(&i.children)
	}
	c.takeJoined(i)
	c.run.remove(i)
	if len(c.spare) < mostSpare {
		c.spare = append(c.spare, i)
	}
}

func (c *checker) forgetAll(f *family) {
	c.forgetIf(f, func(*instance) bool { return true })
}

// forgetIf goes backwards, as the newest instance of a key is the quickest to remove.
func (c *checker) forgetIf(f *family, isForgotten func(*instance) bool) {
	for i := f.newest; i != nil; {
		older := i.olderSibling
		if isForgotten(i) {
			c.forget(i)
		}
		i = older
	}
}

func (c *checker) giveUp(scope int) {
	if !c.run.mayLackEvents {
		const message = "the run has over 250,000 keys, so its order is no longer checked"
		c.addFinding("order-limit", warningLevel, c.tables.Scopes[scope].Name, c.position, message, "")
	}
	c.run.mayLackEvents = true
	c.forgetIf(&c.run.outermost, func(i *instance) bool { return !c.tables.isRun(i.scope) })
	for own := c.run.outermost.oldest; own != nil; own = own.newerSibling {
		c.forgetAll(&own.children)
	}
}

func (c *checker) hasEnded(run *runState) bool {
	return c.tables.RunScope != nil && c.tables.Scopes[*c.tables.RunScope].Rows[run.state].HasEnded
}

// endRun is called for the run at hand once the input is over.
func (c *checker) endRun(needsEnd bool) {
	if index := c.tables.RunScope; index != nil {
		if scope := &c.tables.Scopes[*index]; !scope.Rows[c.run.state].IsComplete {
			if needsEnd {
				message := "the run has no end: expected " + oneOf(scope.Ending)
				c.addFinding("missing-end", scope.Levels["missing-end"], scope.Name, c.position, message, "")
			}
			return
		}
	}
	c.demandComplete(nil, &c.run.outermost, nil)
}
