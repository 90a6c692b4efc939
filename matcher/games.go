package matcher

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/search"
)

const (
	// longestGameRest keeps a game watching the widening limits of the tickets.
	longestGameRest = time.Second
	// widestFill is the most times the usual candidates that a game gathers, after it has failed again and again.
	widestFill = 64
)

// game is a running game that takes newcomers.
type game struct {
	// running is nil once the game is closed.
	running *model.RunningGame
	open    int
	breadth int
	// The game rests until restsUntil, unless more than seenJoins tickets have joined.
	seenJoins  uint64
	restsUntil time.Duration
}

// games holds the running games.
type games struct {
	byID map[string]*game
	// line is oldest first, and may still hold closed games.
	line []*game
	// next is the index in line of the game whose turn comes next. left counts the turns that the tick still has.
	next, left int
}

// SetGame offers a running game's open seats to waiting tickets, and returns how
// many there are. It replaces the game with the same id, which keeps its place
// and its wait. After a fill the seats count as taken.
//
// An error is a [*FieldError], and nothing has changed. SetGame copies g.Teams,
// but keeps the other slices and maps, which must not change afterwards.
func (m *Matcher) SetGame(g Game, now time.Duration) (openSeats int, err error) {
	known, opened := m.games.byID[g.ID], now
	if known != nil {
		opened = known.running.Opened
	}
	running, err := m.judge.AdmitGame(g, opened, now)
	if err != nil {
		return 0, err
	}
	if known == nil {
		known = &game{}
		m.games.byID[g.ID], m.games.line = known, append(m.games.line, known)
	}
	m.now = max(m.now, now)
	m.offer(known, running)
	return known.open, nil
}

func (m *Matcher) offer(g *game, running *model.RunningGame) {
	m.judge.Start(m.now, false)
	l := &m.judge.Lineup
	for _, party := range running.Parties {
		l.Push(party.Entry, party.Team)
	}
	*g = game{running: running, open: openSeats(l), breadth: 1, restsUntil: -model.Never}
}

func openSeats(l *model.Lineup) (open int) {
	for i := range l.Sides {
		open += l.Sides[i].Free()
	}
	return open
}

// CloseGame stops filling a game, if it is known.
func (m *Matcher) CloseGame(id string) {
	all := &m.games
	if g := all.byID[id]; g != nil {
		*g = game{}
		delete(all.byID, id)
	}
	if len(all.line) > 2*len(all.byID) {
		all.line, all.next = slices.DeleteFunc(all.line, func(g *game) bool { return g.running == nil }), 0
		all.left = min(all.left, len(all.line))
	}
}

// readmitGames applies new rules. A game that they do not fit gets nobody until it is set again.
func (m *Matcher) readmitGames() {
	for _, g := range m.games.line {
		if g.running == nil {
			continue
		}
		if running, err := m.judge.AdmitGame(g.running.Game, g.running.Opened, g.running.WaitsAt); err == nil {
			m.offer(g, running)
		} else {
			g.open = 0
		}
	}
}

// startRound starts with the oldest game, unless the last round was cut short.
func (all *games) startRound() {
	if all.left == 0 {
		all.next = 0
	}
	all.left = len(all.line)
}

// startFill begins the next game's turn if it needs one, and reports whether the round goes on.
func (m *Matcher) startFill() bool {
	all := &m.games
	if m.Len() == 0 {
		all.left = 0
	}
	if all.left == 0 || m.budget.games <= 0 {
		return false
	}
	g := all.line[all.next%len(all.line)]
	all.next, all.left = (all.next+1)%len(all.line), all.left-1
	if g.open > 0 && (g.seenJoins != m.joins || g.restsUntil <= m.tick.now) {
		m.tick.turns = append(m.tick.turns, turn{game: g, kind: fillTurn})
	}
	return true
}

// restGame lets a game that found nobody rest.
func (m *Matcher) restGame(g *game, result search.Result) {
	now, breadth := m.tick.now, g.breadth
	rest := min(result.DueIn, longestGameRest)
	if m.judge.HasScript() {
		rest = min(rest, (now-g.running.Opened)/restlessShare)
	}
	g.seenJoins, g.restsUntil, g.breadth = m.joins, now+rest, 1
	if result.Unfinished && breadth < widestFill {
		g.restsUntil, g.breadth = now, 4*breadth
	}
}

// wouldFill reports whether one of the oldest few games would take a ticket now.
func (m *Matcher) wouldFill(e *model.Entry, now time.Duration) bool {
	const fewGames, searchedGames = 16, 4
	asked := 0
	for _, g := range m.games.line[:min(len(m.games.line), 4*fewGames)] {
		if g.open < e.Size() || asked == fewGames {
			continue
		}
		asked++
		if m.searcher.Fits(e, g.running, now) || asked <= searchedGames && m.fillsWithOthers(e, g, now) {
			return true
		}
	}
	return false
}

// fillsWithOthers reports whether a game would take a waiting ticket together with others, as a size gap may demand.
// It looks only in a small pool, where the search is cheap.
func (m *Matcher) fillsWithOthers(e *model.Entry, g *game, now time.Duration) bool {
	if g.open == e.Size() || m.Len() > search.SmallPool || m.pool.Ticket(e.ID) != e {
		return false
	}
	m.searcher.Find(search.Request{Now: now, Game: g.running, Effort: mostEffort, Patience: leastPatience})
	return m.searcher.Holds(e)
}
