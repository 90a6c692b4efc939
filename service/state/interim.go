package state

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

// interimMatcher stands in for what the matcher does not yet do itself. It goes when the matcher does.
type interimMatcher struct {
	*matcher.Matcher
	rating, tier, ticking bool
	tickAt                time.Duration
}

// Forecast is an expected wait, and one that is seldom exceeded.
type Forecast struct{ ETA, High time.Duration }

func newInterimMatcher(rules matcher.Rules) (*interimMatcher, error) {
	inner, err := matcher.New(rules)
	m := &interimMatcher{Matcher: inner}
	m.read(rules)
	return m, err
}

func (m *interimMatcher) read(rules matcher.Rules) {
	limits := func(curve matcher.Curve) bool {
		return slices.ContainsFunc(curve, func(p matcher.Point) bool { return !math.IsInf(p.Limit, 1) })
	}
	m.rating, m.tier = limits(rules.RatingGap) || limits(rules.TeamGap), limits(rules.TierGap)
}

func (l *Leader) setRules(q *queueRuntime, rules matcher.Rules) ([]string, error) {
	dropped, err := q.matcher.SetRules(rules, l.clock())
	before := *q.matcher
	q.matcher.read(rules)
	if *q.matcher != before {
		for _, t := range inOrder(q.Queue) {
			if t.State == codec.Queued && q.matcher.lacks("", l.offered(t).Players...) != nil && q.matcher.Leave(t.ID) {
				dropped = append(dropped, t.ID)
			}
		}
	}
	return dropped, err
}

func (m *interimMatcher) lacks(prefix string, players ...matcher.Player) error {
	const cause = "is missing, and this queue's rules need it"
	for i, p := range players {
		switch {
		case m.rating && p.NoRating:
			return &matcher.FieldError{Field: fmt.Sprintf("%splayers[%d].rating", prefix, i), Cause: cause}
		case m.tier && p.NoTier:
			return &matcher.FieldError{Field: fmt.Sprintf("%splayers[%d].tier", prefix, i), Cause: cause}
		}
	}
	return nil
}

func (m *interimMatcher) checkAsked(t matcher.Ticket, bare bool, layout []matcher.Shape) error {
	if largest := slices.MaxFunc(layout, func(a, b matcher.Shape) int { return a.Size - b.Size }).Size; len(t.Players) > largest {
		return fmt.Errorf("players: a party of %d is larger than the largest team, of %d", len(t.Players), largest)
	}
	if bare && m.rating && t.Players[0].NoRating {
		return &matcher.FieldError{Field: "rating", Cause: "is missing, and this queue's rules need it"}
	}
	return (&interimMatcher{rating: m.rating}).lacks("", t.Players...)
}

func (m *interimMatcher) Check(t matcher.Ticket) error {
	if err := m.lacks("", t.Players...); err != nil {
		return err
	}
	return m.Matcher.Check(t)
}

func (m *interimMatcher) SetGame(g matcher.Game, now time.Duration) (int, error) {
	for i, team := range g.Teams {
		var players []matcher.Player
		for _, member := range team {
			players = append(players, member.Player)
		}
		if err := m.lacks(fmt.Sprintf("teams[%d].", i), players...); err != nil {
			return 0, err
		}
	}
	return m.Matcher.SetGame(g, now)
}

func (m *interimMatcher) Enter(t matcher.Ticket, p matcher.Place, now time.Duration) (Forecast, error) {
	if err := m.lacks("", t.Players...); err != nil {
		return Forecast{}, err
	}
	eta, err := m.JoinAt(t, p, now)
	return Forecast{eta, eta}, err
}

func (m *interimMatcher) Forecast(id string, now time.Duration) (Forecast, bool) {
	eta, waits := m.ETA(id, now)
	return Forecast{eta, eta}, waits
}

func (m *interimMatcher) ForecastFor(t matcher.Ticket, now time.Duration) Forecast {
	eta := m.Estimate(t, now)
	return Forecast{eta, eta}
}

func (m *interimMatcher) MatchedElsewhere(id string, _ time.Duration) bool { return m.Leave(id) }

func (*interimMatcher) WaitedOn(string, time.Duration) []matcher.Spent { return nil }

func (*interimMatcher) Range(string, time.Duration) (rating, gap float64, ok bool) {
	return 0, 0, false
}

func (m *interimMatcher) StartTick(now time.Duration) { m.ticking, m.tickAt = true, now }

func (m *interimMatcher) Ticking() bool { return m.ticking }

func (m *interimMatcher) Continue() matcher.Outcome {
	if !m.ticking {
		return matcher.Outcome{}
	}
	m.ticking = false
	return m.Tick(m.tickAt)
}

func (m *interimMatcher) Expire(now time.Duration) []string {
	m.ticking = false
	return m.Matcher.Expire(now)
}

func (*interimMatcher) RecentWait() (time.Duration, bool) { return 0, false }

func (*interimMatcher) Blockers() []codec.Blocker { return nil }

func (*interimMatcher) RatingOf(t matcher.Ticket, player int) (float64, bool) {
	return t.Players[player].Rating, !t.Players[player].NoRating
}

func interimSeatsRated(seats []matcher.Seat) bool {
	return slices.ContainsFunc(seats, func(s matcher.Seat) bool { return s.Rating != 0 })
}
