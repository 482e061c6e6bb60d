package events

import (
	"bytes"
	"strconv"
)

// An instance is one thing that has begun, such as the block with the index 2.
type instance struct {
	scope int
	// key has its parts as scalar.appendTo writes them. It begins with the key of the parent.
	key   string
	state int
	// position is that of its opening event.
	position int
	// silence is the level of its most severe finding. Only a more severe one is still reported.
	silence int
	// isGuessed says that its opening event was not seen.
	isGuessed bool
	// values has the opener's value for each match.
	values []scalar
	joined joinedText
	// below is the next older open instance with this key.
	below *instance

	parent, olderSibling, newerSibling *instance
	children                           family
}

type joinedText struct {
	text               []byte
	characters         int
	hasBegun, isTooBig bool
}

// A family lists the children of an instance, or the instances that have no parent.
type family struct {
	oldest, newest *instance
	// numbers has, by scope, the number that the next child must have.
	numbers map[int]int64
}

// A keyIndex finds the newest instance for each key of one scope. Most events are about the latest
// key, which is therefore kept out of the map.
type keyIndex struct {
	latest *instance
	others map[string]*instance
}

func (x *keyIndex) find(key []byte) *instance {
	if x.latest != nil && (len(key) == 0 || x.latest.key == string(key)) {
		return x.latest
	}
	return x.others[string(key)]
}

// newest is find for a key that an instance holds.
func (x *keyIndex) newest(key string) *instance {
	if x.latest != nil && x.latest.key == key {
		return x.latest
	}
	return x.others[key]
}

func (x *keyIndex) put(i *instance) {
	if x.latest != nil && x.latest.key != i.key {
		if x.others == nil {
			x.others = map[string]*instance{}
		}
		x.others[x.latest.key] = x.latest
	}
	delete(x.others, i.key)
	x.latest = i
}

func (x *keyIndex) drop(key string) {
	if x.latest != nil && x.latest.key == key {
		x.latest = nil
	} else {
		delete(x.others, key)
	}
}

// noRunID is for the events that name no run before any does. No JSON string gives this text.
const noRunID = "\xff"

// A runState is all that a verifier remembers of a run.
type runState struct {
	id        string
	byScope   []keyIndex
	outermost family
	size      int
	// state is that of the scope run, and position that of the latest event.
	state, position int
	// mayLackEvents says that something may be lost, so that a broken rule proves nothing.
	mayLackEvents bool

	// next is one more than the highest sequence number.
	next   int64
	fallen fallenNumber
	counts []scalar
}

// A fallenNumber is the latest sequence number that came too low, and the one that was due then.
type fallenNumber struct {
	isSet       bool
	number, due int64
}

func (r *runState) familyOf(i *instance) *family {
	if i.parent == nil {
		return &r.outermost
	}
	return &i.parent.children
}

func (r *runState) add(i *instance) {
	r.byScope[i.scope].put(i)
	r.size++
	f := r.familyOf(i)
	if i.olderSibling = f.newest; f.newest == nil {
		f.oldest = i
	} else {
		f.newest.newerSibling = i
	}
	f.newest = i
}

func (r *runState) remove(i *instance) {
	index := &r.byScope[i.scope]
	switch newer := index.newest(i.key); {
	case newer != i:
		for newer != nil && newer.below != i {
			newer = newer.below
		}
		if newer == nil {
			return
		}
		newer.below = i.below
	case i.below != nil:
		index.put(i.below)
	default:
		index.drop(i.key)
	}
	r.size--
	f := r.familyOf(i)
	if i.olderSibling == nil {
		f.oldest = i.newerSibling
	} else {
		i.olderSibling.newerSibling = i.newerSibling
	}
	if i.newerSibling == nil {
		f.newest = i.olderSibling
	} else {
		i.newerSibling.olderSibling = i.olderSibling
	}
	i.olderSibling, i.newerSibling = nil, nil
}

// copied returns a run that shares nothing that can change.
func (r *runState) copied() *runState {
	twins := map[*instance]*instance{nil: nil}
	var unlinked []*instance
	twinOf := func(i *instance) *instance {
		if _, ok := twins[i]; !ok {
			twin := *i
			twins[i], unlinked = &twin, append(unlinked, &twin)
		}
		return twins[i]
	}
	familyTwin := func(f family) family {
		return family{twinOf(f.oldest), twinOf(f.newest), copiedMap(f.numbers)}
	}

	run := *r
	run.counts = append([]scalar(nil), r.counts...)
	run.outermost = familyTwin(r.outermost)
	run.byScope = make([]keyIndex, len(r.byScope))
	for scope, index := range r.byScope {
		run.byScope[scope] = keyIndex{twinOf(index.latest), copiedMap(index.others)}
		for key, i := range index.others {
			run.byScope[scope].others[key] = twinOf(i)
		}
	}
	for n := 0; n < len(unlinked); n++ {
		i := unlinked[n]
		i.parent, i.below, i.children = twinOf(i.parent), twinOf(i.below), familyTwin(i.children)
		i.olderSibling, i.newerSibling = twinOf(i.olderSibling), twinOf(i.newerSibling)
		// Text is only added to, so it can be shared until then.
		i.joined.text = i.joined.text[:len(i.joined.text):len(i.joined.text)]
	}
	return &run
}

func copiedMap[K comparable, V any](original map[K]V) map[K]V {
	if original == nil {
		return nil
	}
	copied := make(map[K]V, len(original))
	for key, value := range original {
		copied[key] = value
	}
	return copied
}

// keyPrefix returns the first parts of a key.
func keyPrefix(key []byte, parts int) []byte {
	end := 0
	for ; parts > 0; parts-- {
		end += bytes.IndexByte(key[end:], endOfPart) + 1
	}
	return key[:end]
}

// lastNumber returns the last part of a key, if that is an integer.
func lastNumber(key []byte) (int64, bool) {
	key = bytes.TrimSuffix(key, []byte{endOfPart})
	part := key[bytes.LastIndexByte(key, endOfPart)+1:]
	if len(part) == 0 || scalarClass(part[0]) != wholeScalar {
		return 0, false
	}
	number, err := strconv.ParseInt(string(part[1:]), 10, 64)
	return number, err == nil
}
