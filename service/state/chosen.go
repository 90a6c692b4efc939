package state

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// This file records what a matcher has chosen.

// maxTeamAttributeBytes bounds the common values of all a match's teams, which no limit on a request keeps inside one message.
const maxTeamAttributeBytes = 16 << 10

// record makes a matcher's outcome take effect.
func (l *Leader) record(q *queueRuntime, o matcher.Outcome) {
	l.readAheadSeated(o.Matches)
	l.takeFromOthers(q, o.Matches)
	for i := range o.Matches {
		l.propose(q, l.newProposal(q, &o.Matches[i]))
		l.release()
	}
	for i, id := range o.Expired {
		var blocked []matcher.Spent
		if i < len(o.ExpiredOn) { // a paused queue gives none
			blocked = o.ExpiredOn[i]
		}
		t := l.store.Ticket(id)
		l.expireFrom(q.Queue, t, codec.ReasonMaxWait, l.waitedIn(q, t, blocked))
		l.release()
	}
	l.forgetExcess()
}

// seatedIn lists a chosen match's tickets.
func (l *Leader) seatedIn(chosen *matcher.Match) iter.Seq[*store.Ticket] {
	return func(yield func(*store.Ticket) bool) {
		for _, team := range chosen.Teams {
			for i := range team.Seats {
				if s := &team.Seats[i]; s.Player == 0 && !yield(l.store.Tagged(store.Tag(s.Tag))) {
					return
				}
			}
		}
	}
}

func (l *Leader) newProposal(q *queueRuntime, chosen *matcher.Match) *store.Proposed {
	m := &store.Match{ID: l.newID("m"), Queue: q.Queue, At: l.now, Details: store.Details{
		Teams: make([]store.Team, len(chosen.Teams)), Region: chosen.Region, Forced: chosen.Forced, Game: chosen.Game,
		Attributes: copyAttributes(chosen.Attributes, math.MaxInt),
	}}
	proposal := &store.Proposed{Match: m, WaitedOn: make([]codec.WaitedOn, 0, q.seats())}
	for i := range chosen.Teams {
		from := &chosen.Teams[i]
		team := store.Team{
			Name: from.Name, Rating: from.Rating, WinChance: from.WinChance, OpenSeats: from.OpenSeats,
			Attributes: copyAttributes(from.Attributes, maxTeamAttributeBytes/len(chosen.Teams)),
			Tickets:    make([]*store.Ticket, 0, len(from.Seats)),
		}
		for j := range from.Seats {
			s := &from.Seats[j]
			if s.Player == 0 {
				t := l.store.Tagged(store.Tag(s.Tag))
				team.Tickets, proposal.WaitedOn = append(team.Tickets, t), append(proposal.WaitedOn, l.waitedIn(q, t, s.WaitedOn))
				l.dropCarried(t)
			}
			if s.Role != "" {
				team.Roles = append(slices.Grow(team.Roles, len(from.Seats)-j), s.Role)
			}
		}
		team.Ratings = derivedRatings(&team, from.Seats)
		m.Teams[i] = team
	}
	return proposal
}

// derivedRatings returns the seats' ratings, unless all are the ones that the players gave.
func derivedRatings(team *store.Team, seats []matcher.Seat) (ratings []float64) {
	for i, s := range team.Seats() {
		if valueOf(s.Rating) != seats[i].Rating {
			for j := range seats {
				ratings = append(ratings, seats[j].Rating)
			}
			break
		}
	}
	return ratings
}

// copyAttributes keeps the first values of each attribute, in about that many bytes in all.
func copyAttributes(attributes map[string][]string, bytes int) codec.Attributes {
	if len(attributes) == 0 {
		return nil
	}
	copied := maps.Clone(attributes)
	for name, values := range attributes {
		count, room := 0, bytes/len(attributes)
		for count < len(values) && (count == 0 || room > 0) {
			room -= codec.EscapedLen(values[count]) + len(`"",`)
			count++
		}
		copied[name] = slices.Clone(values[:count])
	}
	return copied
}
