package matcher

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
	"github.com/muster/muster/matcher/internal/rule"
	"github.com/muster/muster/matcher/internal/search"
	"github.com/muster/muster/matcher/internal/traffic"
)

// Matcher is one queue's waiting tickets. It is not safe for concurrent use,
// and the times given to it must not run backwards.
type Matcher struct {
	judge     *rule.Judge
	policy    rule.Policy
	pool      *pool.Pool
	searcher  *search.Searcher
	traffic   traffic.Traffic
	estimator eta.Estimator
	causes    causes
	games     games

	newcomers newcomers
	tick      tick
	budget    budget
	results   results
	// now is the latest time at which a ticket joined or a tick was started.
	now time.Duration
	// lastOrder is the highest that any ticket's place has had, and joins counts the tickets ever added.
	lastOrder, joins uint64
}

// newcomers are the tickets that have yet to take their first turn. Some may have left again.
type newcomers struct {
	tickets []*model.Entry
	// unsorted says that they are not in order of age. earliest is the first start of a time limit among them.
	unsorted bool
	earliest time.Duration
}

func (n *newcomers) add(e *model.Entry) {
	if last := len(n.tickets) - 1; last < 0 {
		n.unsorted, n.earliest = false, e.Place.Since
	} else if e.Before(n.tickets[last]) {
		n.unsorted = true
	}
	n.tickets, n.earliest = append(n.tickets, e), min(n.earliest, e.Place.Since)
}

// New returns an empty queue. It keeps the slices and maps in rules, which must not change afterwards.
func New(rules Rules) (*Matcher, error) {
	judge, err := rule.NewJudge(rules)
	if err != nil {
		return nil, err
	}
	m := &Matcher{causes: newCauses(), games: games{byID: map[string]*game{}}, budget: fullBudget(), now: -model.Never}
	m.useRules(judge, newPool(judge))
	return m, nil
}

func newPool(judge *rule.Judge) *pool.Pool {
	return pool.New(judge.Dimensions(), len(judge.Demands), judge.LargestTeam)
}

func (m *Matcher) useRules(judge *rule.Judge, p *pool.Pool) {
	m.judge, m.pool = judge, p
	m.policy.SetRules(judge, &m.traffic)
	m.searcher = search.New(judge, &m.policy, p)
	m.estimator.SetRules(judge, &m.policy, p, &m.traffic)
}

// Len counts the waiting tickets.
func (m *Matcher) Len() int { return m.pool.Len() }

// Check returns a [*FieldError] if the ticket could never be seated under the present rules.
// It does not look at who waits.
func (m *Matcher) Check(t Ticket) error {
	_, err := m.judge.Admit(&t, Place{})
	return err
}

// Join puts a ticket at the back of the line and returns its expected wait. It refuses, with a
// [*FieldError], what [Matcher.Check] refuses, and a ticket id or a player that waits already.
//
// The caller may reuse t.Players and each player's Roles. The matcher keeps
// the ticket's other slices and its maps, which must not change afterwards.
func (m *Matcher) Join(t Ticket, now time.Duration) (eta time.Duration, err error) {
	f, err := m.enter(&t, Place{Joined: now, Order: m.lastOrder + 1, Since: now}, now)
	return f.ETA, err
}

// JoinAt is [Matcher.Join] with a given place, for a ticket that returns or is recovered.
func (m *Matcher) JoinAt(t Ticket, p Place, now time.Duration) (eta time.Duration, err error) {
	f, err := m.enter(&t, p, now)
	return f.ETA, err
}

// Enter is [Matcher.JoinAt] with the whole forecast.
func (m *Matcher) Enter(t Ticket, p Place, now time.Duration) (Forecast, error) {
	return m.enter(&t, p, now)
}

func (m *Matcher) enter(t *Ticket, p Place, now time.Duration) (Forecast, error) {
	// One that returns, or is recovered, is no sign of how many will come.
	arrives := p.Joined == now && p.Since == now
	p.Joined -= t.HeadStart
	e, err := m.judge.Admit(t, p)
	if err != nil {
		return Forecast{}, err
	}
	e.CauseSince, e.Price = now, m.policy.FloodPrice(e)
	if err := m.add(e); err != nil {
		return Forecast{}, err
	}
	m.now = max(m.now, now)
	forecast := m.firstForecast(e, now)
	m.traffic.Ratings.Add(e)
	if arrives {
		m.traffic.Add(e)
	}
	return forecast, nil
}

func (m *Matcher) add(e *model.Entry) error {
	if err := m.pool.Add(e); err != nil {
		return err
	}
	m.lastOrder, m.joins = max(m.lastOrder, e.Place.Order), m.joins+1
	m.causes.begin(e)
	if n := &m.newcomers; len(n.tickets) > 2*m.Len() { // joins and leaves without a tick must not pile up
		n.tickets = slices.DeleteFunc(n.tickets, func(e *model.Entry) bool { return e.Gone })
	}
	m.newcomers.add(e)
	return nil
}

// followTraffic brings the policy and the bands up to date.
func (m *Matcher) followTraffic(now time.Duration) {
	if m.traffic.Ratings.Sort(now) {
		m.estimator.Refit()
	}
	m.policy.Update(now, m.pool.All.Players, m.pool.Supply)
}

// Leave takes a ticket out and reports whether it was waiting.
func (m *Matcher) Leave(ticket string) bool {
	e := m.pool.Ticket(ticket)
	if e != nil {
		m.estimator.Left(e)
		m.remove(e)
	}
	return e != nil
}

// MatchedElsewhere is [Matcher.Leave] for a ticket that another queue has taken.
func (m *Matcher) MatchedElsewhere(ticket string, now time.Duration) bool {
	e := m.pool.Ticket(ticket)
	if e != nil {
		m.estimator.Matched(e, now)
		m.remove(e)
	}
	return e != nil
}

// remove takes out tickets that no longer wait.
func (m *Matcher) remove(tickets ...*model.Entry) {
	neighbours := m.pool.Remove(tickets...)
	for _, e := range tickets {
		m.causes.end(e)
		m.searcher.Forget(e)
	}
	if m.searcher.UsesWindows() && m.pool.Deadlines.Len() > 0 {
		m.wake(neighbours)
	}
}

func (m *Matcher) deadline(e *model.Entry) time.Duration {
	return e.Place.Since + m.judge.Config.MaxWait
}

// Rate returns the Rating and WinChance that seated teams would have, for
// instance after two teammates swap roles. It fails if the script does.
func (m *Matcher) Rate(teams [][]Member) ([]Team, error) { return m.judge.Rate(teams) }

// RatingOf returns the rating that a player of a ticket has in this queue, or false if they have none.
func (m *Matcher) RatingOf(t Ticket, player int) (float64, bool) {
	return m.judge.RatingOf(&t.Players[player], t.Attributes)
}

// NeedsRatings reports whether the rules refuse a player who has no rating.
func (m *Matcher) NeedsRatings() bool { return m.judge.NeedsRatings() }

// Range returns a waiting ticket's rating in this queue, and the rating gap at its present wait.
func (m *Matcher) Range(ticket string, now time.Duration) (rating, gap float64, ok bool) {
	e := m.pool.Ticket(ticket)
	if e == nil {
		return 0, 0, false
	}
	return e.Rating, m.judge.Config.RatingGap.At(e.Wait(now)), true
}
