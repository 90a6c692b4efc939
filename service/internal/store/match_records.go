package store

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Proposed seats queued tickets in a new match. Without a ready check, [Formed] follows at once.
type Proposed struct {
	Match *Match
	// WaitedOn is nil, or does for each of the tickets what a [Waited] would.
	WaitedOn []codec.WaitedOn
}

func (r *Proposed) code(c *coder.Coder, s *Shard) {
	s.codeMatch(c, coder.Target(c, &r.Match), s.codeTicketID)
	f := c.Fields()
	if f.Has(1, r.WaitedOn != nil) {
		coder.List(c, &r.WaitedOn, codeWaitedOn)
	}
	f.End()
}

func (s *Shard) codeMatch(c *coder.Coder, m *Match, codeTicket func(*coder.Coder, **Ticket)) {
	coder.Text(c, &m.ID)
	s.codeQueue(c, &m.Queue)
	coder.Number(c, &m.At)
	m.code(c, codeTicket)
}

func (d *Details) code(c *coder.Coder, codeTicket func(*coder.Coder, **Ticket)) {
	coder.List(c, &d.Teams, func(c *coder.Coder, t *Team) { t.code(c, codeTicket) })
	coder.Text(c, &d.Region)
	codeAttributes(c, &d.Attributes)
	coder.Bool(c, &d.Forced)
	coder.Text(c, &d.Game)
	coder.Text(c, &d.Connection)
	coder.Number(c, &d.Deadline)
	coder.Texts(c, &d.Accepted)
	coder.Texts(c, &d.Swaps)
	c.NoFields()
}

func (t *Team) code(c *coder.Coder, codeTicket func(*coder.Coder, **Ticket)) {
	coder.Float(c, &t.Rating)
	coder.Float(c, &t.WinChance)
	coder.List(c, &t.Tickets, codeTicket)
	coder.Texts(c, &t.Roles)
	f := c.Fields()
	if f.Has(1, t.Name != "") {
		coder.Text(c, &t.Name)
	}
	if f.Has(2, t.OpenSeats != 0) {
		coder.Number(c, &t.OpenSeats)
	}
	if f.Has(3, len(t.Attributes) > 0) {
		codeAttributes(c, &t.Attributes)
	}
	if f.Has(4, t.Ratings != nil) {
		coder.List(c, &t.Ratings, coder.Float)
	}
	f.End()
}

func (t *Team) sound() bool {
	return (t.Roles == nil || len(t.Roles) == t.Size()) && (t.Ratings == nil || len(t.Ratings) == t.Size())
}

// fitsAsNew reports whether a match that has been read is sound and not yet known, and each of its tickets fits.
func (m *Match) fitsAsNew(s *Shard, fits func(*Ticket) bool) bool {
	seen := map[string]bool{}
	for t := range m.Tickets() {
		if seen[t.ID] || len(t.Players) == 0 || !t.In(m.Queue) || !fits(t) {
			return false
		}
		seen[t.ID] = true
	}
	return len(seen) > 0 && s.Match(m.ID) == nil && !slices.ContainsFunc(m.Teams, func(t Team) bool { return !t.sound() })
}

func (r *Proposed) fits(s *Shard) bool {
	return (r.WaitedOn == nil || len(r.WaitedOn) == r.Match.weight()) &&
		r.Match.fitsAsNew(s, func(t *Ticket) bool { return t.State == codec.Queued })
}

func (r *Proposed) apply(s *Shard) {
	m, waitedOn := r.Match, r.WaitedOn
	m.State, m.Queue.Proposals[m.ID] = codec.StateProposed, m
	s.index.table.insert(s.index.matchCell(m))
	for t := range m.Tickets() {
		s.move(t, codec.Proposed, m, nil)
		if waitedOn != nil {
			t.WaitedOn, waitedOn = waitedOn[0], waitedOn[1:]
		}
	}
}

// Accepted is one player's yes in a ready check.
type Accepted struct {
	Match  *Match
	Player string
}

func (r *Accepted) code(c *coder.Coder, s *Shard) {
	s.codeMatchID(c, &r.Match)
	coder.Text(c, &r.Player)
	c.NoFields()
}

func (r *Accepted) fits(*Shard) bool {
	return r.Match.State == codec.StateProposed && r.Match.TicketOf(r.Player) != nil
}

func (r *Accepted) apply(*Shard) { r.Match.Accepted = append(slices.Clip(r.Match.Accepted), r.Player) }

// Formed makes a proposed match final.
type Formed struct {
	Match *Match
	At    int64
	// Deviation and TeamGap are set when the record is applied.
	Deviation, TeamGap float64
}

func (r *Formed) code(c *coder.Coder, s *Shard) {
	s.codeMatchID(c, &r.Match)
	coder.Number(c, &r.At)
	c.NoFields()
}

func (r *Formed) fits(*Shard) bool { return r.Match.State == codec.StateProposed }

func (r *Formed) apply(s *Shard) {
	m, q := r.Match, r.Match.Queue
	m.State, m.At, m.Deadline, m.Accepted = codec.StateFormed, r.At, 0, nil
	delete(q.Proposals, m.ID)
	for t := range m.Tickets() {
		s.move(t, codec.Matched, m, nil)
		q.Totals.Matched++
		q.Totals.WaitedMS += float64(r.At - t.JoinedAt)
		for _, p := range t.Places {
			if p.Queue != q {
				p.Queue.Totals.MatchedElsewhere++
			}
		}
	}
	if m.Game == "" {
		r.Deviation, r.TeamGap = m.spread()
		q.Totals.Matches++
		q.Totals.Deviation += r.Deviation
		q.Totals.TeamGap += r.TeamGap
	}
	s.retain(q, m, r.At)
}

// Revised gives a match new details, with the same tickets in the same teams.
type Revised struct {
	Match   *Match
	Details Details
}

func (r *Revised) code(c *coder.Coder, s *Shard) {
	s.codeMatchID(c, &r.Match)
	r.Details.code(c, s.codeTicketID)
}

func (r *Revised) fits(*Shard) bool {
	return slices.EqualFunc(r.Details.Teams, r.Match.Teams, func(a, b Team) bool { return slices.Equal(a.Tickets, b.Tickets) && a.sound() })
}

func (r *Revised) apply(*Shard) { r.Match.Details = r.Details }

// Announced changes nothing. It stands for an event that shows a match as it is at that point.
type Announced struct {
	Match *Match
	Name  codec.EventName
	At    int64
}

var announcedNames = []codec.EventName{codec.MatchFormed, codec.MatchProposed, codec.MatchFilled, codec.MatchUpdated, codec.MatchAssigned}

func (r *Announced) code(c *coder.Coder, s *Shard) {
	s.codeMatchID(c, &r.Match)
	coder.Choice(c, &r.Name, announcedNames)
	coder.Number(c, &r.At)
	c.NoFields()
}

func (*Announced) fits(*Shard) bool { return true }

func (*Announced) apply(*Shard) {}

// Dissolved ends a match. An [Ended] or a [Returned] for each of its tickets follows, in the same journal entry.
type Dissolved struct {
	Match   *Match
	Remains DissolvedMatch
}

func (r *Dissolved) code(c *coder.Coder, s *Shard) {
	s.codeMatchID(c, &r.Match)
	r.Remains.code(c, s)
}

func (r *Dissolved) fits(s *Shard) bool { return r.Remains.fits(s) }

func (r *Dissolved) apply(s *Shard) {
	m := r.Match
	s.index.table.remove(s.index.matchCell(m))
	s.unseated += m.weight()
	m.State, m.Details = codec.StateDissolved, Details{}
	delete(m.Queue.Proposals, m.ID)
	r.Remains.apply(s)
}

func (d *DissolvedMatch) code(c *coder.Coder, s *Shard) {
	coder.Text(c, &d.ID)
	s.codeQueue(c, &d.Queue)
	coder.Number(c, &d.At)
	coder.Text(c, &d.Game)
	coder.Text(c, &d.Reason)
	for _, players := range d.Lists() {
		coder.Texts(c, players)
	}
	c.NoFields()
}

func (d *DissolvedMatch) fits(s *Shard) bool { return s.dissolved[d.ID] == nil }

func (d *DissolvedMatch) apply(s *Shard) {
	s.dissolved[d.ID] = d
	s.usage.Retained++
	s.retain(d.Queue, d, d.At)
}
