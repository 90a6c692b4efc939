package matcher

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
	"github.com/muster/muster/matcher/internal/rule"
)

// SetRules changes the rules. Tickets keep their places, except those that the
// new rules could never seat, whose ids it returns. After an error nothing has changed.
func (m *Matcher) SetRules(rules Rules, now time.Duration) (dropped []string, err error) {
	judge, err := rule.NewJudge(rules)
	if err != nil {
		return nil, err
	}
	m.abandonTick()
	old, tickets := m.judge, m.pool
	judge.Succeed(old)
	if judge.AdmitsAs(old) {
		m.useRules(judge, tickets)
		// Every turn falls due, oldest first.
		tickets.Turns.Follow(&tickets.Deadlines, -old.Config.MaxWait)
		tickets.Deadlines.Follow(&tickets.Turns, rules.MaxWait)
	} else {
		m.useRules(judge, newPool(judge))
		dropped = m.readmit(tickets)
	}
	m.readmitGames()
	m.followTraffic(now)
	return dropped, nil
}

// readmit moves the tickets of an old pool to the new one. It returns the ids of those that the rules refuse.
func (m *Matcher) readmit(old *pool.Pool) (dropped []string) {
	admit := func(e *model.Entry) *model.Entry {
		t := e.Ticket()
		again, _ := m.judge.Admit(&t, e.Place) // a refusal gives nil
		return again
	}
	waiting := make([]*model.Entry, 0, old.Len())
	for item := range old.All.From(pool.Position{}) {
		waiting = append(waiting, item.Entry)
	}
	slices.SortFunc(waiting, model.ByAge)
	m.newcomers = newcomers{}
	for _, e := range waiting {
		if again := admit(e); again == nil {
			dropped = append(dropped, e.ID)
		} else {
			m.causes.carry(e, again)
			_ = m.add(again) // no two tickets of a pool share an id
		}
		m.causes.end(e)
		e.Gone = true
	}
	m.traffic.Readmit(admit)
	return dropped
}
