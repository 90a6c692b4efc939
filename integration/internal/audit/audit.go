package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/codec"
)

// Promise is what a [Breach] breaks.
type Promise string

// The promises.
const (
	Kept      Promise = "an acknowledged request is kept"
	Place     Promise = "a ticket keeps its place and join time"
	OneMatch  Promise = "no ticket is in two undissolved matches"
	OneTicket Promise = "no player waits twice"
	Delivered Promise = "every match reaches a durable consumer"
	Hooked    Promise = "every match reaches a webhook"
	Stable    Promise = "an event has the same id and content each time"
	Committed Promise = "nothing is announced that is not committed"
	Seats     Promise = "a game is never overfilled"
	Counted   Promise = "the counts add up"
)

// clockSlack allows for the shard's clock, which passes from process to process.
const clockSlack = 500 * time.Millisecond

// Breach is one broken promise.
type Breach struct {
	Promise Promise
	Detail  string
}

type auditor struct {
	History
	breaches []Breach
	// byTicket holds each ticket's sightings in the order received, and joins its first acknowledged join.
	byTicket map[string][]Sighting
	joins    map[string]Sighting
	stream
}

// Check returns every breach that the history shows.
func Check(history History) []Breach {
	a := auditor{History: history, byTicket: map[string][]Sighting{}, joins: map[string]Sighting{}}
	for _, s := range slices.SortedStableFunc(slices.Values(a.Sightings), func(a, b Sighting) int { return cmp.Compare(a.Received, b.Received) }) {
		a.byTicket[s.Ticket] = append(a.byTicket[s.Ticket], s)
		if _, joined := a.joins[s.Ticket]; !joined && s.Op == codec.OpJoin {
			a.joins[s.Ticket] = s
		}
	}
	a.replay(a.distinctEvents())
	for _, ticket := range slices.Sorted(maps.Keys(a.joins)) {
		a.checkTicket(ticket)
	}
	a.checkPlayers()
	a.checkLine()
	a.checkShown()
	a.checkHooked()
	a.checkGames()
	a.checkCounts()
	return a.breaches
}

func (a *auditor) breach(promise Promise, format string, args ...any) {
	a.breaches = append(a.breaches, Breach{promise, fmt.Sprintf(format, args...)})
}

// distinctEvents drops the repeats, as a consumer does, once it has seen that they are true copies.
func (a *auditor) distinctEvents() (events []codec.Event) {
	first := map[string]Delivery{}
	for i, d := range slices.Concat(a.Stored, a.Heard) {
		switch original, repeats := first[d.ID]; {
		case repeats && (original.Subject != d.Subject || !bytes.Equal(original.Body, d.Body)):
			a.breach(Stable, "event %s came as %q and as %q", d.ID, original.Body, d.Body)
		case repeats:
		case i >= len(a.Stored):
			a.breach(Committed, "a subscriber heard event %s on %s, which is not in the stream", d.ID, d.Subject)
		default:
			first[d.ID] = d
			if event, err := codec.DecodeEvent(d.Subject, d.Body); err != nil {
				a.breach(Stable, "event %s cannot be read: %v", d.ID, err)
			} else {
				events = append(events, event)
			}
		}
	}
	return events
}

func (a *auditor) checkTicket(ticket string) {
	join, sightings := a.joins[ticket], a.byTicket[ticket]
	var atRest Sighting
	for i, s := range sightings {
		if s.Sent < join.Received {
			continue
		}
		if s.State == "" && !s.ByPlayer {
			a.breach(Kept, "ticket %s was acknowledged at %v and unknown at %v", ticket, join.Received, s.Received)
		}
		if s.live() && (s.Received-s.Waited < join.Sent-clockSlack || s.Sent-s.Waited > join.Received+clockSlack) {
			a.breach(Place, "ticket %s joined between %v and %v, but at %v had waited %v", ticket, join.Sent, join.Received, s.Received, s.Waited)
		}
		for _, earlier := range sightings[:i] {
			if earlier.Received <= s.Sent {
				a.checkLater(earlier, s)
			}
		}
		if !s.ByPlayer {
			atRest = s
		}
	}
	switch told := a.tickets[ticket]; {
	case atRest.Op != codec.OpStatus:
		a.breach(Kept, "ticket %s was not looked up at rest", ticket)
	case atRest.State == "":
	case cmp.Or(told.state, codec.Queued) != atRest.State || told.match != atRest.Match:
		promise := Committed
		if told.state == "" || told.state == codec.Queued {
			promise = Delivered
		}
		a.breach(promise, "ticket %s is %s %s, but the events leave it %s %s", ticket, atRest.State, atRest.Match, told.state, told.match)
	}
}

// checkLater compares an answer with one that had come before it was asked for.
func (a *auditor) checkLater(earlier, later Sighting) {
	switch {
	case later.State == "":
	case earlier.ended() && later.State != earlier.State:
		a.breach(Kept, "ticket %s was %s at %v and %s at %v", later.Ticket, earlier.State, earlier.Received, later.State, later.Received)
	case earlier.Op == codec.OpRemove && later.ByPlayer && later.State == codec.Matched && later.Match == earlier.Match:
		a.breach(Kept, "ticket %s was released at %v and held its player at %v", later.Ticket, earlier.Received, later.Received)
	}
}

// checkPlayers looks for a ticket that still waits once a newer one of the same player is acknowledged.
func (a *auditor) checkPlayers() {
	last := map[string]Sighting{}
	for _, join := range slices.SortedFunc(maps.Values(a.joins), func(a, b Sighting) int { return cmp.Compare(a.Received, b.Received) }) {
		for _, player := range join.Players {
			older := last[player]
			last[player] = join
			if older.Received <= join.Sent && slices.ContainsFunc(a.byTicket[older.Ticket], func(s Sighting) bool { return s.live() && s.Sent >= join.Received }) {
				a.breach(OneTicket, "player %s waited on %s after %s was acknowledged", player, older.Ticket, join.Ticket)
			}
		}
	}
}

func (a *auditor) checkLine() {
	var latest Sighting
	for _, ticket := range a.Line {
		if join := a.joins[ticket]; join.Received < latest.Sent {
			a.breach(Place, "ticket %s stands behind %s, which joined after it", ticket, latest.Ticket)
		} else if join.Sent > latest.Sent {
			latest = join
		}
	}
}

func (a *auditor) checkShown() {
	for _, shown := range a.Shown {
		told := slices.ContainsFunc(a.matches[shown.ID], func(m codec.Match) bool {
			return m.State == shown.State && m.Connection == shown.Connection && slices.Equal(seatedTickets(m), seatedTickets(shown))
		})
		if !told {
			a.breach(Delivered, "a reply showed match %s as %s with %v at %q, and no event does", shown.ID, shown.State, seatedTickets(shown), shown.Connection)
		}
	}
}

func (a *auditor) checkHooked() {
	formedIn := func(deliveries []Delivery) map[string]codec.Match {
		matches := map[string]codec.Match{}
		for _, d := range deliveries {
			event, _ := codec.DecodeEvent(d.Subject, d.Body) // one that cannot be read counts as missing
			if match, isMatch := event.(*codec.MatchEvent); isMatch && match.Event == codec.MatchFormed {
				matches[d.ID] = match.Match
			}
		}
		return matches
	}
	stored, hooked := formedIn(a.Stored), formedIn(a.Hooked)
	for id, match := range stored {
		if got, isHooked := hooked[id]; !isHooked || got.ID != match.ID || !slices.Equal(seatedTickets(got), seatedTickets(match)) {
			a.breach(Hooked, "event %s is match %s, and the webhook got %q", id, match.ID, got.ID)
		}
	}
	for id, match := range hooked {
		if _, isStored := stored[id]; !isStored {
			a.breach(Committed, "the webhook got match %s as event %s, which is not in the stream", match.ID, id)
		}
	}
}

func (a *auditor) checkGames() {
	type team struct {
		game  string
		index int
	}
	players := map[team]int{}
	for _, move := range a.Moves {
		key := team{move.Game, move.Team}
		players[key] += move.Change
		if move.Change > 0 && players[key] > move.Capacity {
			a.breach(Seats, "team %d of game %s has %d players in %d seats", move.Team, move.Game, players[key], move.Capacity)
		}
	}
}

func (a *auditor) checkCounts() {
	var joined, live, matched, matches int64
	for _, c := range a.Counts {
		if c.Joined+c.Requeued != c.Matched+c.MatchedElsewhere+c.Left+c.Expired+c.Waiting+c.Proposed {
			a.breach(Counted, "%+v", c)
		}
		joined, live, matched, matches = joined+c.Joined, live+c.Waiting+c.Proposed, matched+c.Matched, matches+c.Matches
	}
	var sawJoined, sawLive int // a ticket counts in each of its queues
	for ticket, join := range a.joins {
		sawJoined += max(join.Queues, 1)
		if state := a.tickets[ticket].state; state == "" || state == codec.Queued || state == codec.Proposed {
			sawLive += max(join.Queues, 1)
		}
	}
	const form = "%d joined, %d live, %d matched, %d matches"
	counted, saw := fmt.Sprintf(form, joined, live, matched, matches), fmt.Sprintf(form, sawJoined, sawLive, a.matchedTickets, a.formedMatches)
	if counted != saw {
		a.breach(Counted, "the service counts %s, and the clients saw %s", counted, saw)
	}
}
