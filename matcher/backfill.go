package matcher

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/bits"
	"slices"
	"time"
)

// fillBudget is how many steps a tick may spend on games for which it finds nobody.
const fillBudget = 150_000

// game is a running game that takes newcomers.
type game struct {
	Game
	opened time.Duration
	closed bool
	roster
	// seen is the count of arrivals when the game last looked. Without more it sleeps until retry.
	seen  uint64
	retry time.Duration
}

// roster is what the rules make of a game's players.
type roster struct {
	layout
	open     int
	centre   float64
	averages []average
	// gaps are those that the game already has.
	gaps gaps
	// roles has a bit for each role with an open seat.
	roles uint64
}

// games holds the running games, oldest first.
type games struct {
	byID map[string]*game
	// line may still hold closed games.
	line []*game
	// resume is the index in line at which the last tick ran out of budget.
	resume int
}

// SetGame offers a running game's open seats to waiting tickets, and returns how
// many there are. It replaces the game with the same id, which keeps its place
// and its wait. After a fill the seats count as taken.
//
// An error is a [*FieldError], and nothing has changed. SetGame copies g.Teams,
// but keeps the other slices and maps, which must not change afterwards.
func (m *Matcher) SetGame(g Game, now time.Duration) (openSeats int, err error) {
	if err := m.rules.checkGame(&g); err != nil {
		return 0, err
	}
	running := m.games.byID[g.ID]
	if running == nil {
		running = &game{opened: now}
		m.games.byID[g.ID], m.games.line = running, append(m.games.line, running)
	}
	g.Teams = slices.Clone(g.Teams)
	for i := range g.Teams {
		g.Teams[i] = append(make([]Member, 0, max(len(g.Teams[i]), m.rules.Teams[i])), g.Teams[i]...)
		slices.SortStableFunc(g.Teams[i], func(a, b Member) int { return cmp.Compare(a.Ticket, b.Ticket) })
	}
	running.Game = g
	m.survey(running)
	return running.open, nil
}

// CloseGame stops filling a game, if it is known.
func (m *Matcher) CloseGame(id string) {
	all := &m.games
	if g := all.byID[id]; g != nil {
		*g = game{closed: true}
		delete(all.byID, id)
	}
	if len(all.line) > 2*len(all.byID) {
		all.line, all.resume = slices.DeleteFunc(all.line, func(g *game) bool { return g.closed }), 0
	}
}

func (r *ruleset) checkGame(g *Game) error {
	switch {
	case g.ID == "":
		return fieldError("game", "needs an id")
	case len(g.Teams) != len(r.Teams):
		return fieldError("teams", "lists %d teams, but this queue's matches have %d", len(g.Teams), len(r.Teams))
	case len(r.LatencyMS) > 0 && g.Region == "":
		return fieldError("region", "is required, because this queue limits latency")
	}
	if err := r.checkShared(g.Attributes); err != nil {
		return err
	}
	seen := r.seen
	defer clear(seen)
	for t, team := range g.Teams {
		for i := range team {
			member := &team[i]
			field, cause := r.playerFault(&Player{ID: member.ID, Rating: member.Rating})
			if seen[member.ID] {
				field, cause = "id", fmt.Sprintf("%q is in the game twice", member.ID)
			} else if len(r.roles) > 0 && !slices.Contains(r.roles, member.Role) {
				field, cause = "role", r.unknownRole(member.Role)
			}
			if cause != "" {
				return &FieldError{Field: fmt.Sprintf("teams[%d].players[%d].%s", t, i, field), Cause: cause}
			}
			seen[member.ID] = true
		}
	}
	return nil
}

// parties yields a team's members party by party. A party's members are next to each other.
func parties(members []Member) iter.Seq[[]Member] {
	return func(yield func([]Member) bool) {
		for len(members) > 0 {
			n := 1
			for n < len(members) && members[0].Ticket != "" && members[n].Ticket == members[0].Ticket {
				n++
			}
			if !yield(members[:n]) {
				return
			}
			members = members[n:]
		}
	}
}

// partyOf returns the party that some members make, which is valid until the next call.
func (r *ruleset) partyOf(members []Member) party {
	r.players = emptied(r.players)
	for i := range members {
		r.players = append(r.players, members[i].Player)
	}
	p := party{players: r.players}
	p.sumUp()
	return p
}

func (r *ruleset) membersRating(members []Member) float64 {
	return r.partyRating(r.partyOf(members).players)
}

func (r *ruleset) full(teams [][]Member) bool {
	return slices.EqualFunc(teams, r.Teams, func(members []Member, size int) bool { return len(members) >= size })
}

// survey works out a game's roster, and wakes the game. Of a full game it notes only that no seat is open.
func (m *Matcher) survey(g *game) {
	r := m.rules
	if g.open = 0; r.full(g.Teams) {
		return
	}
	everyone := r.average(g.Teams...)
	g.retry = -never
	blank := layout{append(g.sides[:0], r.layout.sides...), append(g.slots[:0], r.layout.slots...), nobody}
	g.roster = roster{layout: blank, centre: everyone.value(), averages: g.averages[:0]}
	var ratings, largest spread
	rated, err := m.Rate(g.Teams)
	for t, members := range g.Teams {
		g.surveyTeam(r, t)
		if len(members) > 0 && err == nil {
			ratings.add(rated[t].Rating)
			largest.add(float64(g.sides[t].largest))
		}
	}
	g.gaps = gaps{max(0, g.tally.high-g.tally.low), ratings.width(), g.tally.tierGap, largest.width()}
}

func (g *game) surveyTeam(r *ruleset, team int) {
	members, side := g.Teams[team], &g.sides[team]
	mean := r.average(members)
	g.averages = append(g.averages, mean)
	side.free, side.players, side.sum = max(0, side.size-len(members)), len(members), mean.sum
	g.open += side.free
	for members := range parties(members) {
		p := r.partyOf(members)
		g.tally.add(&candidate{size: len(members), offset: r.partyRating(p.players) - g.centre, lowTier: p.lowTier, highTier: p.highTier})
		side.largest = max(side.largest, len(members))
	}
	for role, name := range r.roles {
		free := &g.slots[team*len(r.roles)+role]
		for i := range members {
			if *free > 0 && (members[i].Role == name || side.free == 0) {
				*free--
			}
		}
		if *free > 0 {
			g.roles |= 1 << role
		}
	}
}

// resurveyGames applies new rules. A game that they do not fit gets nobody until it is set again.
func (m *Matcher) resurveyGames() {
	for _, g := range m.games.line {
		if g.roster = (roster{}); !g.closed && m.rules.checkGame(&g.Game) == nil {
			m.survey(g)
		}
	}
}

// fillGames gives each game with open seats a turn, oldest first.
// If the budget runs out, the next tick starts where this one stopped.
func (m *Matcher) fillGames() {
	all, p := &m.games, &m.pass
	first, budget := all.resume, fillBudget
	all.resume = 0
	for n := 0; n < len(all.line) && m.Len() > 0; n++ {
		at := (first + n) % len(all.line)
		if budget <= 0 {
			all.resume = at
			return
		}
		if g := all.line[at]; g.open > 0 && (g.seen != m.arrivals || g.retry <= p.now) {
			budget -= m.fillGame(g)
		}
	}
}

// fillGame seats as many newcomers as it can, and returns the steps that were in vain.
func (m *Matcher) fillGame(g *game) (wasted int) {
	now := m.pass.now
	for g.open > 0 && m.Len() > 0 {
		s := m.forGame(g)
		if s.eachVenue(s.gameLanes(), 0, 1, s.searchNewcomers); !s.found {
			g.seen, g.retry = m.arrivals, now+min(s.wait/napShare, longestGameNap)
			return s.steps + turnSteps
		}
		m.form(s)
		m.admit(g, s)
	}
	return 0
}

// longestGameNap keeps an old game watching the widening limits of younger tickets.
const longestGameNap = time.Second

// forGame starts a search for a game's newcomers. The game counts as a ticket that joined when it opened.
func (m *Matcher) forGame(g *game) *search {
	now := m.pass.now
	s := m.start(now, shareOfEffort(len(m.games.line)))
	s.game, s.centre, s.least, s.most, s.wait = g, g.centre, 1, g.open, now-g.opened
	g.tally.oldest, g.tally.newest = s.wait, s.wait
	if m.rules.WidenBy == Oldest && len(m.deadlines.bookings) > 0 {
		s.wait = max(s.wait, m.deadlines.bookings[0].entry.wait(now))
	}
	return s
}

func (s *search) searchNewcomers() {
	// A game that lacks just one role need look only at those who take it.
	if roles := s.game.roles; bits.OnesCount64(roles) == 1 {
		if shelf := s.shelf(bits.TrailingZeros64(roles)); shelf.players < s.ladder.players {
			s.ladder = shelf
		}
	}
	if l := s.ladder; s.game.tally.players == 0 && l.players > 0 {
		// An empty game has no rating, so it looks in the middle of the queue.
		middle := l.blocks[len(l.blocks)/2]
		s.centre = middle[len(middle)/2].rating
	}
	s.searchTeams()
}

// gameLanes returns those of the game's lanes in which anybody waits.
func (s *search) gameLanes() []membership {
	lanes := s.lanes[:0]
	add := func(key laneKey) {
		if l := s.queue.lanes[key]; l != nil {
			lanes = append(lanes, membership{lane: l})
		}
	}
	for facet, name := range s.rules.Shared {
		for _, value := range s.game.Attributes[name] {
			add(laneKey{facet, value})
		}
	}
	if len(s.rules.LatencyMS) > 0 {
		add(laneKey{len(s.rules.Shared), s.game.Region})
	}
	s.lanes = lanes
	return lanes
}

// suitsGame reports whether a ticket could take seats in the game, were it the only newcomer.
func (s *search) suitsGame(e *entry) bool {
	g := s.game
	if e.size() > g.open || len(s.rules.roles) > 0 && e.party.roles&g.roles == 0 {
		return false
	}
	t, c := g.tally, candidate{}
	s.describe(e, &c)
	t.add(&c)
	s.steps += 2
	if m, bar := s.meritOf(&t, t.players), s.barOf(&t); !bar.clearedBy(&m) || slices.ContainsFunc(g.Avoid, e.has) {
		return false
	}
	for _, team := range g.Teams {
		for i := range team {
			if e.has(team[i].ID) || slices.Contains(e.avoids(), team[i].ID) {
				return false
			}
		}
	}
	return true
}

// admit adds the newcomers of a fill to the game's roster.
func (m *Matcher) admit(g *game, s *search) {
	for t, team := range s.best.teams {
		roles := team.roles
		for _, e := range team.tickets {
			g.Teams[t], g.Avoid = s.appendMembers(g.Teams[t], e, roles), append(slices.Clip(g.Avoid), e.avoids()...)
			roles = roles[min(e.size(), len(roles)):]
		}
	}
	if common := s.sharedValues(); common != nil {
		g.Attributes = maps.Clone(g.Attributes)
		maps.Copy(g.Attributes, common)
	}
	m.survey(g)
}
