package matcher

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/search"
)

// causes keeps account of what the waiting tickets wait on, as of their last turns.
type causes struct {
	// known holds each cause that has come up. A ticket's Cause is an index into it.
	known   []knownCause
	indexes map[causeKey]uint16
	// history holds the time that a ticket has spent on causes before its present one.
	history map[*model.Entry][]Spent
	// exclusive counts the waiting players who have no other queue. sinceMS adds up the starts of their time limits, and may wrap around.
	exclusive, sinceMS int64
	// pauses holds the queue's pauses in order, so that one costs nothing for each ticket.
	pauses []pause
}

// NeedsResume is the code of the time that a ticket spends in a paused queue.
const NeedsResume = "paused"

// pause has no end while it lasts. before adds up the earlier pauses.
type pause struct{ start, end, before time.Duration }

const noEnd = time.Duration(math.MaxInt64)

// SetPaused says whether the time from now on counts as [NeedsResume] in the tickets' accounts.
func (m *Matcher) SetPaused(paused bool, now time.Duration) {
	c := &m.causes
	last := len(c.pauses) - 1
	switch was := last >= 0 && c.pauses[last].end == noEnd; {
	case paused && !was:
		c.pauses = append(c.pauses, pause{now, noEnd, c.pausedBy(now)})
	case was && !paused:
		c.pauses[last].end = now
	}
}

// pausedBy adds up the time spent in pauses before a moment.
func (c *causes) pausedBy(moment time.Duration) time.Duration {
	started, _ := slices.BinarySearchFunc(c.pauses, moment, func(p pause, t time.Duration) int { return cmp.Compare(p.start, t) })
	if started == 0 {
		return 0
	}
	p := c.pauses[started-1]
	return p.before + min(p.end, moment) - p.start
}

type causeKey struct{ code, name string }

type knownCause struct {
	Obstacle
	players int
}

// noTurnYet is the cause of a ticket that has not looked for a match.
const noTurnYet = 0

func newCauses() causes {
	return causes{known: []knownCause{noTurnYet: {Obstacle: search.Ready.Obstacle}}, indexes: map[causeKey]uint16{}, history: map[*model.Entry][]Spent{}}
}

// begin counts a ticket in, and end counts it out.
func (c *causes) begin(e *model.Entry) { c.count(e, e.Size()) }

func (c *causes) end(e *model.Entry) {
	c.count(e, -e.Size())
	if e.InHistory {
		delete(c.history, e)
	}
}

func (c *causes) count(e *model.Entry, players int) {
	c.known[e.Cause].players += players
	if !e.Elsewhere {
		c.exclusive, c.sinceMS = c.exclusive+int64(players), c.sinceMS+int64(players)*e.Place.Since.Milliseconds()
	}
}

// carry gives a ticket's account to the entry that takes its place.
func (c *causes) carry(from, to *model.Entry) {
	to.Cause, to.CauseSince, to.InHistory = from.Cause, from.CauseSince, from.InHistory
	if from.InHistory {
		c.history[to] = c.history[from]
	}
}

// set notes what a ticket waits on from now. The time before its first turn goes to its first cause.
func (c *causes) set(e *model.Entry, cause search.Cause, now time.Duration) {
	index := c.indexOf(cause)
	if e.Cause != noTurnYet && c.known[e.Cause].Code != cause.Code {
		c.history[e], e.InHistory, e.CauseSince = c.appendSpent(nil, e, now), true, max(now, e.CauseSince)
	}
	c.known[e.Cause].players -= e.Size()
	c.known[index].players += e.Size()
	e.Cause = index
}

// maxNamedCauses bounds the known causes, since joins make up the names of regions. Past it a new name is left out.
const maxNamedCauses = 4096

func (c *causes) indexOf(cause search.Cause) uint16 {
	key := causeKey{cause.Code, cause.Name}
	index, ok := c.indexes[key]
	if !ok && cause.Name != "" && len(c.known) >= maxNamedCauses {
		cause.Name = ""
		return c.indexOf(cause)
	}
	if !ok {
		index = uint16(len(c.known))
		c.known, c.indexes[key] = append(c.known, knownCause{Obstacle: cause.InGeneral()}), index
	}
	return index
}

// appendSpent appends a ticket's whole account, with each code once.
func (c *causes) appendSpent(spent []Spent, e *model.Entry, now time.Duration) []Spent {
	first, present, paused := len(spent), max(0, now-e.CauseSince), time.Duration(0)
	if e.InHistory {
		spent = append(spent, c.history[e]...)
	}
	add := func(code string, more time.Duration) {
		if i := slices.IndexFunc(spent[first:], func(s Spent) bool { return s.Code == code }); i >= 0 {
			spent[first+i].Time += more
		} else {
			spent = append(spent, Spent{Code: code, Time: more})
		}
	}
	if len(c.pauses) > 0 && present > 0 {
		paused = c.pausedBy(now) - c.pausedBy(e.CauseSince)
	}
	if paused > 0 {
		add(NeedsResume, paused)
	}
	add(c.known[e.Cause].Code, present-paused)
	return spent
}

// timeBlocked is the part of a wait for which there was no legal match.
func timeBlocked(waitedOn []Spent) (blocked time.Duration) {
	for _, spent := range waitedOn {
		if spent.Code != NeedsCloserMatch && spent.Code != NeedsTick {
			blocked += spent.Time
		}
	}
	return blocked
}

// WaitedOn returns what a waiting ticket's time in this matcher has been spent on so far.
func (m *Matcher) WaitedOn(ticket string, now time.Duration) []Spent {
	e := m.pool.Ticket(ticket)
	if e == nil {
		return nil
	}
	return m.causes.appendSpent(nil, e, now)
}

// Blocker is an [Obstacle], and how many players it holds up.
type Blocker struct {
	Code, Name string
	Players    int
}

// Blockers returns what the waiting players were blocked on at their last turns, the commonest first.
func (m *Matcher) Blockers() (blockers []Blocker) {
	for _, cause := range m.causes.known {
		if cause.players > 0 {
			blockers = append(blockers, Blocker{cause.Code, cause.Name, cause.players})
		}
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int { return cmp.Compare(b.Players, a.Players) })
	return blockers
}

// RecentWait returns the mean wait of the latest players to be matched or to expire, of those who had no other queue.
// The queue misses its target wait if that is well above it, or if those who still wait have waited far longer.
func (m *Matcher) RecentWait() (mean time.Duration, missesTarget bool) {
	return m.policy.Target.RecentWait(m.causes.waitedSoFar(m.now))
}

// WantedYield returns the [Ticket.Yield] for a ticket that waits both here and in a queue of smaller matches; give it
// to that queue's matcher. It is about the wait of the players who have only this queue, whose matches need such tickets.
// It is 0 while none of them waits, or while this queue meets its target wait.
func (m *Matcher) WantedYield(now time.Duration) time.Duration {
	if m.causes.exclusive == 0 {
		return 0
	}
	return m.policy.Target.Shortfall(m.causes.waitedSoFar(now))
}

// waitedSoFar is the mean among the waiting players who have no other queue.
func (c *causes) waitedSoFar(now time.Duration) time.Duration {
	return time.Duration((c.exclusive*now.Milliseconds()-c.sinceMS)/max(1, c.exclusive)) * time.Millisecond
}
