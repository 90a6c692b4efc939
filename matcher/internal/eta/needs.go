package eta

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/rule"
)

// A ticket's match needs players, perhaps some for its own team and some for the others, and whatever the rules demand.
const (
	anyPlayers = iota
	teammates
	opponents
	firstDemand
)

// need is one of those.
type need struct {
	// own is what the ticket brings itself.
	own int
	// waiting and arrived count, for each time of the grid, the neighbours and the
	// sampled arrivals who could first serve the need then.
	waiting, arrived [gridSize + 1]int
	// Of the sampled arrivals who could ever serve it, hits is the number, and first and last the times.
	hits        int
	first, last time.Duration
}

// droughtAfter is how many of the usual gaps between arrivals make a drought.
const droughtAfter = 4

// drought is the time since the need was last served, if that is far longer than usual, or else 0.
func (n *need) drought(now time.Duration) time.Duration {
	if n.hits < 2 || now-n.last <= droughtAfter*(n.last-n.first)/time.Duration(n.hits-1) {
		return 0
	}
	return now - n.last
}

// contact is how one other ticket could serve the surveyed one.
type contact struct {
	// opensIn is the time until they could meet at all, and as teammates and as opponents.
	opensIn [firstDemand]time.Duration
}

// seatTicket readies the judge to be asked about others beside a ticket, and reports whether it could ever be seated.
func (s *Estimator) seatTicket(e *model.Entry, now time.Duration) bool {
	v, j := &s.survey, s.judge
	v.team, v.otherTeams = model.AnyTeam, v.otherTeams[:0]
	v.asks = !j.SparesSolos || s.pool.NotPlain > 0 || !e.Plain()
	if j.ByTeam || e.HasTerms {
		s.findTeams(e, now)
	}
	j.Start(now, false)
	j.Lineup.AnyRating = true
	return j.Add(e, v.team, j.Config.MaxWait)
}

// findTeams sets the ticket's team if only one class would take it, and then one team of each class beside it.
func (s *Estimator) findTeams(e *model.Entry, now time.Duration) {
	const mostClasses = 3
	v, j := &s.survey, s.judge
	j.Start(now, false)
	for team := range j.Teams {
		if j.Teams[team].Class != team || !j.Add(e, team, j.Config.MaxWait) {
			continue
		}
		j.Remove()
		if v.team != model.AnyTeam {
			v.team = model.AnyTeam
			return
		}
		v.team = team
	}
	for team := 0; v.team != model.AnyTeam && team < len(j.Teams) && len(v.otherTeams) < mostClasses; team++ {
		class, previous := j.Teams[team].Class, len(v.otherTeams)-1
		if team != v.team && (previous < 0 || j.Teams[v.otherTeams[previous]].Class != class) {
			v.otherTeams = append(v.otherTeams, team)
		}
	}
}

// contactWith asks the judge about another ticket.
func (s *Estimator) contactWith(other *model.Entry) (c contact) {
	v := &s.survey
	switch {
	case !v.asks:
	case v.team == model.AnyTeam:
		c.opensIn[anyPlayers] = s.opensIn(other, model.AnyTeam)
	default:
		c.opensIn[teammates], c.opensIn[opponents] = s.opensIn(other, v.team), model.Never
		for _, team := range v.otherTeams {
			c.opensIn[opponents] = min(c.opensIn[opponents], s.opensIn(other, team))
		}
		c.opensIn[anyPlayers] = min(c.opensIn[teammates], c.opensIn[opponents])
	}
	return c
}

func (s *Estimator) opensIn(other *model.Entry, team int) time.Duration {
	j := s.judge
	if !j.Add(other, team, j.Config.MaxWait) {
		return model.Never
	}
	in := j.Opening().In(j.Lineup.Wait())
	j.Remove()
	return in
}

// serves returns what another ticket brings to a need, and the time until it can.
func (s *Estimator) serves(other *model.Entry, c *contact, n int, now time.Duration) (players int, in time.Duration) {
	if n < firstDemand {
		return other.Size(), c.opensIn[n]
	}
	players, in = s.judge.Supplies(other, n-firstDemand, now), c.opensIn[anyPlayers]
	if after := s.judge.Demands[n-firstDemand].AnyoneAfter; players == 0 && after > 0 {
		return other.Size(), max(in, after-other.Wait(now))
	}
	return players, in
}

// wanted sets how much of each need a ticket's match has once its lineup has waited so long.
func (s *Estimator) wanted(e *model.Entry, wait time.Duration) {
	v, j := &s.survey, s.judge
	j.SizesAt(wait, &v.sizes)
	v.wanted = append(v.wanted[:0], v.sizes.Players, 0, 0)
	if v.team != model.AnyTeam {
		for team, least := range v.sizes.Least {
			if team == v.team {
				v.wanted[teammates] = least
			} else {
				v.wanted[opponents] += least
			}
		}
	}
	for i := range j.Demands {
		v.wanted = append(v.wanted, j.Demands[i].Need(rule.Needs{Least: v.sizes.Least, Ticket: e, Wait: wait}))
	}
}

// listNeeds starts each need with what the ticket brings.
func (s *Estimator) listNeeds(e *model.Entry, now time.Duration) {
	v := &s.survey
	count := 1
	if v.asks {
		count = firstDemand + len(s.judge.Demands)
	}
	v.needs = model.Zeroed(v.needs, count)
	own := e.Size()
	if e.NoFill {
		own = s.judge.LargestTeam
	}
	for n := range v.needs {
		switch {
		case n >= firstDemand:
			v.needs[n].own = s.judge.Supplies(e, n-firstDemand, now)
		case n != opponents:
			v.needs[n].own = own
		}
	}
}

// countArrivals asks how each of the latest arrivals would serve the needs, were it to come now.
func (s *Estimator) countArrivals(e *model.Entry, now time.Duration) {
	v := &s.survey
	v.mostRate = math.Inf(1)
	if !v.asks {
		v.sampled, v.needs[anyPlayers].arrived[0] = 1, 1
		return
	}
	v.sample, v.sampled = s.traffic.Sample(v.sample[:0]), 0
	for _, arrival := range v.sample {
		if arrival == e {
			continue
		}
		v.newcomer = *arrival
		v.newcomer.Place.Joined = now
		v.sampled += arrival.Size()
		c := s.contactWith(&v.newcomer)
		for n := 0; n < len(v.needs) && c.opensIn[anyPlayers] < model.Never; n++ {
			players, in := s.serves(&v.newcomer, &c, n, now)
			if players == 0 || in == model.Never {
				continue
			}
			need := &v.needs[n]
			need.arrived[v.step(in)] += players
			if in == 0 {
				need.hits, need.first, need.last = need.hits+1, arrival.Place.Since, max(need.last, arrival.Place.Since)
			}
		}
	}
	if len(v.sample) > 0 {
		const leeway = 2
		v.mostRate = leeway * float64(v.sampled) / max(now-v.sample[len(v.sample)-1].Place.Since, s.tick()).Seconds()
	}
	clear(v.sample)
}
