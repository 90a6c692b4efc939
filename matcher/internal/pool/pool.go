// Package pool holds a queue's waiting tickets, and the indexes by which they are found.
//
// Every ticket is in [Pool.All], in order of rating. So that a search need not pass a
// crowd, it is also in a partition for each value that a match must share, among the
// tickets that are like it, and among those of its size and those that supply the same
// demands. Two heaps of timers say when it next takes a turn, and when its time is up.
//
// The package knows nothing of the rules but what they have noted in each entry.
package pool

import (
	"fmt"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// Pool is the waiting tickets of one queue.
type Pool struct {
	All              Index
	Turns, Deadlines Timers
	// NotPlain counts the tickets that are more than a solo player with no terms.
	NotPlain int
	// Supply adds up what the tickets bring towards each demand.
	Supply []int

	tickets, players idTable
	// dimensions each list a ticket's values of one thing that a match must share.
	dimensions []func(*model.Entry) []string
	partitions map[partitionKey]*Index
	alike      map[uint64]*Index
	// bySupply and bySize hold only tickets that have outlasted a turn. Most in a busy queue never do.
	bySupply, bySize []Index
	// lastPlace is the latest that any ticket has had.
	lastPlace model.Place
	// neighbours is the memory of what Remove returns.
	neighbours []*model.Entry
}

type partitionKey struct {
	dimension int
	value     string
}

// New returns an empty pool for rules with these dimensions, so many demands, and parties up to a size.
func New(dimensions []func(*model.Entry) []string, demands, largestParty int) *Pool {
	return &Pool{
		Turns: Timers{slot: 0}, Deadlines: Timers{slot: 1},
		tickets: newIDTable(func(e *model.Entry, id string) bool { return e.ID == id }), players: newIDTable((*model.Entry).Has),
		dimensions: dimensions, partitions: map[partitionKey]*Index{}, alike: map[uint64]*Index{},
		Supply: make([]int, demands), bySupply: make([]Index, demands), bySize: make([]Index, largestParty+1),
		lastPlace: model.Place{Joined: -model.Never},
	}
}

// Len counts the tickets.
func (p *Pool) Len() int { return p.tickets.len }

// Oversized reports whether an empty pool still holds the memory of a rush.
func (p *Pool) Oversized() bool {
	const mostKeptSlots = 1 << 16
	return p.Len() == 0 && len(p.players.hashes) > mostKeptSlots
}

// Ticket returns the ticket with an id, or nil.
func (p *Pool) Ticket(id string) *model.Entry { return p.tickets.get(id) }

// Add takes a ticket in, or returns a [*model.FieldError] if its id or one of its players waits already.
func (p *Pool) Add(e *model.Entry) error {
	latest := e.Place.Joined >= p.lastPlace.Joined && e.Place.Order > p.lastPlace.Order
	block := p.All.blockFor(e, latest) // the processor hashes the ids while it waits for this
	if err := p.claimIDs(e); err != nil {
		return err
	}
	p.lastPlace.Joined, p.lastPlace.Order = max(p.lastPlace.Joined, e.Place.Joined), max(p.lastPlace.Order, e.Place.Order)
	p.All.insertInto(block, e, latest)
	if e.Party == nil {
		return nil
	}
	p.count(e, 1)
	for dimension, values := range p.dimensions {
		for _, value := range values(e) {
			insertUnder(p.partitions, partitionKey{dimension, value}, e, latest)
		}
	}
	if likeness := e.Likeness(); likeness != 0 {
		insertUnder(p.alike, likeness, e, latest)
	}
	return nil
}

func (p *Pool) count(e *model.Entry, sign int) {
	if !e.Plain() {
		p.NotPlain += sign
	}
	for i, supply := range e.Party.Supply {
		p.Supply[i] += sign * int(supply)
	}
}

func (p *Pool) claimIDs(e *model.Entry) error {
	e.IDHashes = [2]uint32{p.tickets.hash(e.ID), p.players.hash(e.FirstPlayer)}
	if p.tickets.claim(e.ID, e.IDHashes[0], e) != nil {
		return model.Errorf("ticket", "%q already waits", e.ID)
	}
	for i := range e.Size() {
		if other := p.players.claim(e.PlayerID(i), p.playerHash(e, i), e); other != nil {
			p.releaseIDs(e, i)
			return model.Errorf(fmt.Sprintf("players[%d].id", i), "%q already waits on ticket %q", e.PlayerID(i), other.ID)
		}
	}
	return nil
}

func (p *Pool) playerHash(e *model.Entry, i int) uint32 {
	if i == 0 {
		return e.IDHashes[1]
	}
	return p.players.hash(e.PlayerID(i))
}

// releaseIDs frees a ticket's id and those of its first so many players.
func (p *Pool) releaseIDs(e *model.Entry, players int) {
	p.tickets.release(e.IDHashes[0], e)
	for i := range players {
		p.players.release(p.playerHash(e, i), e)
	}
}

// Remove takes tickets out for good. It is quickest if they follow each other in rating.
// It returns the tickets that stood beside them, some of which may be among them, in a slice that is valid until the next call.
func (p *Pool) Remove(tickets ...*model.Entry) (neighbours []*model.Entry) {
	p.neighbours = model.Emptied(p.neighbours)
	for rest := tickets; len(rest) > 0; {
		n, beside := p.All.removeRun(rest)
		rest, p.neighbours = rest[n:], append(p.neighbours, beside[:]...)
	}
	for _, e := range tickets {
		e.Gone = true
		p.releaseIDs(e, e.Size())
		p.Turns.Remove(e)
		p.Deadlines.Remove(e)
		if e.InSupply {
			p.eachSupplyIndex(e, func(x *Index) { x.remove(e) })
		}
		if e.Party != nil {
			p.removeParty(e)
		}
	}
	return slices.DeleteFunc(p.neighbours, func(e *model.Entry) bool { return e == nil })
}

func (p *Pool) removeParty(e *model.Entry) {
	p.count(e, -1)
	for dimension, values := range p.dimensions {
		for _, value := range values(e) {
			removeUnder(p.partitions, partitionKey{dimension, value}, e)
		}
	}
	if likeness := e.Likeness(); likeness != 0 {
		removeUnder(p.alike, likeness, e)
	}
}

func insertUnder[K comparable](indexes map[K]*Index, key K, e *model.Entry, latest bool) {
	x := indexes[key]
	if x == nil {
		x = &Index{}
		indexes[key] = x
	}
	x.insert(e, latest)
}

func removeUnder[K comparable](indexes map[K]*Index, key K, e *model.Entry) {
	x := indexes[key]
	x.remove(e)
	if x.Players == 0 {
		delete(indexes, key)
	}
}

// IndexSupply lets a ticket be found by its size and by what it supplies.
func (p *Pool) IndexSupply(e *model.Entry) {
	if !e.InSupply {
		e.InSupply = true
		p.eachSupplyIndex(e, func(x *Index) { x.insert(e, false) })
	}
}

func (p *Pool) eachSupplyIndex(e *model.Entry, visit func(*Index)) {
	visit(&p.bySize[e.Size()])
	for demand := 0; e.Party != nil && demand < len(p.bySupply); demand++ {
		if e.Party.Supply[demand] > 0 {
			visit(&p.bySupply[demand])
		}
	}
}

// Supplying returns the tickets that supply a demand.
func (p *Pool) Supplying(demand int) *Index { return &p.bySupply[demand] }

// OfSize returns the tickets of so many players.
func (p *Pool) OfSize(players int) *Index { return &p.bySize[players] }

// Alike returns an index that holds every ticket of e's likeness, and perhaps others.
func (p *Pool) Alike(e *model.Entry) *Index {
	if x := p.alike[e.Likeness()]; x != nil {
		return x
	}
	return &p.All
}

// Partitions appends indexes that between them hold every ticket with which e could share a match.
// They are those of e's values in the one dimension that leaves the fewest, which it also returns,
// or else All and -1. So the cost follows the sum of a ticket's values, never their product.
func (p *Pool) Partitions(e *model.Entry, indexes []*Index) ([]*Index, int) {
	// A small pool is quickly passed, and several partitions are worth it only if they are much smaller.
	const smallPool, worthSeveral = 256, 4
	best, fewest := -1, p.All.Players
	for dimension := 0; p.Len() > smallPool && dimension < len(p.dimensions); dimension++ {
		values, players := p.dimensions[dimension](e), 0
		for _, value := range values {
			if x := p.partitions[partitionKey{dimension, value}]; x != nil {
				players += x.Players
			}
		}
		if len(values) > 1 {
			players *= worthSeveral
		}
		if players < fewest {
			best, fewest = dimension, players
		}
	}
	if best < 0 {
		return append(indexes, &p.All), best
	}
	for _, value := range p.dimensions[best](e) {
		if x := p.partitions[partitionKey{best, value}]; x != nil {
			indexes = append(indexes, x)
		}
	}
	return indexes, best
}
