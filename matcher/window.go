package matcher

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// window is the scratch space for matching solo players by rating alone.
type window struct {
	near  []rung
	picks []*entry
}

// neighbours returns e and the tickets that could share a window with it, in rating order.
func (m *Matcher) neighbours(e *entry) []rung {
	near, at := m.pass.window.near[:0], m.everyone.find(e)
	for r := range m.everyone.down(at) {
		if len(near) == m.rules.seats-1 {
			break
		}
		near = append(near, r)
	}
	slices.Reverse(near)
	end := len(near) + m.rules.seats
	for r := range m.everyone.up(at) {
		if len(near) == end {
			break
		}
		near = append(near, r)
	}
	m.pass.window.near = near
	return near
}

func (m *Matcher) matchWindow(e *entry) (retry time.Duration, found bool) {
	r, now := m.rules, m.pass.now
	near := m.neighbours(e)
	limit := r.RatingGap.At(e.wait(now))
	if r.crowd > 0 && now-e.place.Since < r.MaxWait/2 {
		players := 0
		for n := range m.everyone.outward(m.everyone.find(e), e.rating) {
			if players >= r.crowd || math.Abs(n.rating-e.rating) > limit {
				break
			}
			players++
		}
		if players < r.crowd {
			return now, false
		}
	}
	var best []rung
	least, narrowest := math.Inf(1), math.Inf(1)
	for i := 0; i+r.seats <= len(near); i++ {
		w := near[i : i+r.seats]
		gap := w[len(w)-1].rating - w[0].rating
		narrowest = min(narrowest, gap)
		if gap > limit {
			continue
		}
		var sum, squares, waits float64
		wait, last, easy := e.wait(now), false, true
		for _, n := range w {
			d := n.rating - e.rating
			sum, squares, waits = sum+d, squares+d*d, waits+float64(n.entry.wait(now))
			last, easy = last || m.deadline(n.entry) <= now, easy && n.entry.easy()
			if r.WidenBy == Newest {
				wait = min(wait, n.entry.wait(now))
			}
		}
		n := float64(len(w))
		deviation := math.Sqrt(max(0, squares/n-sum*sum/n/n))
		ready := last || gap <= r.RatingGap.At(wait/2) || 3.3*deviation <= r.RatingGap.At(time.Duration(2*waits/n))
		if easy && ready && gap <= r.RatingGap.At(wait) && deviation < least {
			best, least = w, deviation
		}
	}
	if best == nil {
		return e.place.Joined + r.RatingGap.reaches(narrowest), false
	}
	picks, first := m.pass.window.picks[:0], m.everyone.seek(best[0].rating)
	for _, n := range best {
		if n.rating == best[0].rating && m.everyone.at(first).entry.easy() {
			n, first = m.everyone.at(first), m.everyone.above(first)
		}
		picks = append(picks, n.entry)
	}
	m.pass.window.picks = picks
	m.formSolos(picks, false)
	return 0, true
}

func (m *Matcher) force(e *entry) {
	var picks []*entry
	for n := range m.everyone.outward(m.everyone.find(e), e.rating) {
		if len(picks) < m.rules.seats && n.entry.easy() {
			picks = append(picks, n.entry)
		}
	}
	if len(picks) >= m.rules.MinPlayers {
		slices.SortFunc(picks, func(a, b *entry) int { return cmp.Compare(a.rating, b.rating) })
		m.formSolos(picks, true)
	}
}

func (m *Matcher) formSolos(picks []*entry, forced bool) {
	teams := make([]Team, len(m.rules.Teams))
	for _, e := range slices.Backward(picks) {
		to := -1
		for i, t := range teams {
			if len(t.Seats) < m.rules.Teams[i] && (to < 0 || cmp.Or(cmp.Compare(len(t.Seats), len(teams[to].Seats)), cmp.Compare(t.Rating, teams[to].Rating)) < 0) {
				to = i
			}
		}
		teams[to].Seats = append(teams[to].Seats, Seat{Ticket: e.id})
		teams[to].Rating += e.rating
	}
	for i := range teams {
		teams[i].Rating /= float64(max(1, len(teams[i].Seats)))
	}
	setElo(teams)
	for _, e := range picks {
		m.remove(e)
	}
	m.etaMatched(picks, forced, m.pass.now)
	m.pass.outcome.Matches = append(m.pass.outcome.Matches, Match{Teams: teams, Forced: forced})
}

func setElo(teams []Team) {
	if len(teams) == 2 {
		teams[0].WinChance = 1 / (1 + math.Pow(10, (teams[1].Rating-teams[0].Rating)/400))
		teams[1].WinChance = 1 - teams[0].WinChance
	}
}

func (r *ruleset) canSeat([]Player) bool { return true }

// Rate returns each team's Rating and WinChance.
func (m *Matcher) Rate(members [][]Member) ([]Team, error) {
	teams := make([]Team, len(members))
	for i, team := range members {
		for _, member := range team {
			teams[i].Rating += member.Rating / float64(len(team))
		}
	}
	setElo(teams)
	return teams, nil
}

// Obstacle is why a ticket is not matched yet.
type Obstacle struct{ Code, Message string }

// WaitingOn says why a ticket is not matched yet.
func (m *Matcher) WaitingOn(ticket string, _ time.Duration) (Obstacle, bool) {
	return Obstacle{"players", "too few players in range"}, m.tickets[ticket] != nil
}

// SetGame opens or replaces a running game.
func (m *Matcher) SetGame(Game, time.Duration) (openSeats int, err error) {
	return 0, fieldError("game", "backfill is not available")
}

// CloseGame stops filling a game.
func (m *Matcher) CloseGame(string) {}
