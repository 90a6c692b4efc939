package matcher

import (
	"cmp"
	"math"
	"slices"
)

const (
	// fewTickets is the most for which every split into two teams is cheap to try.
	fewTickets = 10
	// splitSteps, and stepsPerSeat, bound the work on one choice of tickets unless the search is exhaustive.
	splitSteps = 2000
)

// side is a team in the making.
type side struct {
	size, free int
	players    int
	sum        float64
	// largest is the size of its largest party.
	largest int
}

func (t *side) mean() float64 { return t.sum / float64(t.players) }

// layout is the teams before any waiting ticket is placed: empty, or a running game's.
type layout struct {
	sides []side
	// slots counts the open seats of each role in each team.
	slots []int
	tally tally
}

func (s *search) blank() *layout {
	if s.game != nil {
		return &s.game.layout
	}
	return &s.rules.layout
}

// splitter is the scratch space for splitting the chosen tickets into teams.
type splitter struct {
	picks   []pick
	sides   []side
	seating seating
	// merit and bar are those of the chosen tickets.
	merit merit
	bar   bar
	open  int
	// mean is the whole match's mean rating, if that bounds the team gap, or else NaN.
	mean float64
	// pinned, unless empty, holds the one team that each candidate may be in.
	pinned []int
	// dealing stops at the first split. tight fills the fullest team first, not the emptiest.
	dealing, tight bool
	// The split ends when the search has taken stopAt steps, or seen failAt failures.
	stopAt, failAt int
	improved       bool
}

// pick is a chosen ticket.
type pick struct {
	*candidate
	index, team int
	// sitter is the index of its first player in the splitter's seating.
	sitter int
	// lowest and highest bound the mean ratings of the picks after this one.
	lowest, highest float64
}

// split puts the chosen tickets in teams, and reports whether that gave a new best lineup.
func (s *search) split(t *tally) bool {
	sp, blank := &s.splitter, s.blank()
	sp.merit, sp.bar, sp.open = s.meritOf(t, t.players), s.barOf(t), s.most-(t.players-blank.tally.players)
	if !sp.bar.clearedBy(&sp.merit) || !s.beats(rank{open: sp.open}, sp.merit.cost()) {
		return false
	}
	sp.merit.weights = s.rules.weights
	s.linePicks()
	sp.improved, sp.failAt = false, s.failures+splitFailures
	quick := len(sp.pinned) > 0 || len(sp.picks) <= fewTickets && len(blank.sides) == 2
	if !quick && (s.deal(false) || s.deal(true)) {
		s.balance()
		s.judge()
	}
	// With one team, or one seat a team, all splits are alike unless a script tells them apart.
	trivial := len(blank.sides) == 1 || s.rules.largestTeam == 1 && s.game == nil
	if quick || len(sp.picks) <= smallPool && !trivial {
		s.clearSides(false)
		s.place(0)
	}
	return sp.improved
}

// linePicks puts the chosen tickets in order of placing: the largest, then the strongest.
func (s *search) linePicks() {
	sp, sum := &s.splitter, 0.0
	sp.picks = sp.picks[:0]
	for _, i := range s.chooser.chosen {
		sp.picks = append(sp.picks, pick{candidate: &s.candidates[i], index: i})
		sum += s.candidates[i].sum
	}
	sp.mean = math.NaN()
	if s.rules.oneSplit {
		return
	}
	slices.SortFunc(sp.picks, func(a, b pick) int {
		if a.size != b.size {
			return b.size - a.size
		}
		return cmp.Or(cmp.Compare(b.sum, a.sum), a.index-b.index)
	})
	if s.rules.ratedByMean && s.game == nil && sp.open == 0 {
		sp.mean = sum / float64(s.most)
	}
	lowest, highest := math.MaxFloat64, -math.MaxFloat64
	for i := len(sp.picks) - 1; i >= 0; i-- {
		p := &sp.picks[i]
		p.lowest, p.highest = lowest, highest
		lowest, highest = lesser(lowest, p.sum/float64(p.size)), greater(highest, p.sum/float64(p.size))
	}
	s.steps += len(sp.picks)
}

func (s *search) clearSides(dealing bool) {
	sp, blank := &s.splitter, s.blank()
	sp.sides = append(sp.sides[:0], blank.sides...)
	sp.seating.roles, sp.seating.free, sp.seating.sitters = len(s.rules.roles), append(sp.seating.free[:0], blank.slots...), sp.seating.sitters[:0]
	sp.dealing, sp.tight, sp.stopAt = dealing, false, s.steps+splitSteps+stepsPerSeat*s.most
	if s.thorough && !dealing {
		sp.stopAt = math.MaxInt
	}
}

// deal finds any one split, and leaves it in place.
func (s *search) deal(tight bool) bool {
	s.clearSides(true)
	s.splitter.tight = tight
	return s.place(0)
}

// place tries each team for each pick from the nth on. It reports whether a deal is complete.
func (s *search) place(n int) bool {
	sp := &s.splitter
	if n == len(sp.picks) {
		if !sp.dealing {
			s.judge()
		}
		return sp.dealing
	}
	p := &sp.picks[n]
	if sp.tight && len(p.wishes) == 1 && len(sp.sides) > 1 && sp.open == 0 && s.game == nil {
		return s.seatSolos(n)
	}
	first := sp.likeliest(p.size)
	for team, k := first, 0; first >= 0 && k < len(sp.sides); team, k = (team+1)%len(sp.sides), k+1 {
		was := sp.sides[team]
		if len(sp.pinned) == 0 {
			s.steps++
		}
		if s.steps > sp.stopAt || s.failures >= sp.failAt || !sp.dealing && s.exhausted() {
			break
		}
		if was.free < p.size || !sp.worthPlacing(p, first, team) {
			continue
		}
		sp.put(p, team)
		if (sp.dealing || s.canBalance(p)) && s.mayJoin(n, team, -1) && s.seat(p) {
			if s.place(n + 1) {
				return true
			}
			sp.seating.drop(len(p.wishes))
		}
		sp.sides[team] = was
	}
	return false
}

func (sp *splitter) put(p *pick, team int) {
	t := &sp.sides[team]
	p.team, t.free, t.players, t.sum, t.largest = team, t.free-p.size, t.players+p.size, t.sum+p.sum, max(t.largest, p.size)
}

func (s *search) seat(p *pick) bool {
	if len(p.wishes) == 0 {
		return true
	}
	seating := &s.splitter.seating
	p.sitter = len(seating.sitters)
	ok := seating.addAll(p.wishes, p.team, p.team+1)
	s.charge(seating)
	return ok
}

// likeliest returns the team to try first for a party, or -1 if none has room.
func (sp *splitter) likeliest(size int) int {
	best := -1
	for i := range sp.sides {
		switch t := &sp.sides[i]; {
		case t.free < size:
		case best < 0:
			best = i
		case t.free == sp.sides[best].free:
			if t.sum < sp.sides[best].sum {
				best = i
			}
		case t.free < sp.sides[best].free == sp.tight:
			best = i
		}
	}
	return best
}

// worthPlacing reports whether to try a team for p. An empty team is not worth
// it if another of its size came before it, counting from first.
func (sp *splitter) worthPlacing(p *pick, first, team int) bool {
	if len(sp.pinned) > 0 {
		return team == sp.pinned[p.index]
	}
	for i := first; i != team && sp.sides[team].players == 0; i = (i + 1) % len(sp.sides) {
		if sp.sides[i].players == 0 && sp.sides[i].size == sp.sides[team].size {
			return false
		}
	}
	return true
}

// canBalance reports whether p's team could still end close enough to the others.
func (s *search) canBalance(p *pick) bool {
	sp := &s.splitter
	if math.IsNaN(sp.mean) {
		return true
	}
	t := &sp.sides[p.team]
	excess := t.sum - sp.mean*float64(t.size)
	if t.free > 0 {
		excess = greater(0, greater(excess+float64(t.free)*p.lowest, -excess-float64(t.free)*p.highest))
	}
	// This is the gap to the mean of all the other teams.
	m := sp.merit
	m.team = math.Abs(excess)*float64(s.most)/float64(t.size*(s.most-t.size)) - s.slack(0)
	return sp.bar.clearedBy(&m) && s.beats(rank{}, m.cost())
}

// seatSolos completes a deal by letting the roles decide the teams of the solo players from the nth pick on.
func (s *search) seatSolos(n int) bool {
	sp := &s.splitter
	defer s.charge(&sp.seating)
	solos := sp.picks[n:]
	for i := range solos {
		solos[i].sitter = len(sp.seating.sitters)
		if !sp.seating.add(solos[i].wishes[0], 0, len(sp.sides)) {
			sp.seating.drop(i)
			return false
		}
	}
	for i := range solos {
		sp.put(&solos[i], sp.seating.sitters[solos[i].sitter].slot/sp.seating.roles)
	}
	return true
}

// balance evens out a deal by exchanging tickets of one size, as long as that
// brings the strongest or the weakest team closer to another.
func (s *search) balance() {
	sp := &s.splitter
	if s.rules.oneSplit {
		return
	}
	for range sp.picks {
		weakest, strongest := sp.picks[0].team, sp.picks[0].team
		for i := range sp.picks {
			team := sp.picks[i].team
			if mean := sp.sides[team].mean(); mean < sp.sides[weakest].mean() {
				weakest = team
			} else if mean > sp.sides[strongest].mean() {
				strongest = team
			}
		}
		if lowered, raised := s.exchangeFrom(strongest), s.exchangeFrom(weakest); !lowered && !raised {
			return
		}
	}
}

// exchangeFrom makes the exchange with a team's ticket that evens the teams most, if any does.
func (s *search) exchangeFrom(team int) bool {
	sp := &s.splitter
	var out, in *pick
	most := s.slack(0)
	for i := range sp.picks {
		a := &sp.picks[i]
		if a.team != team {
			continue
		}
		s.steps += len(sp.picks) / rungsPerStep
		for j := range sp.picks {
			b := &sp.picks[j]
			if b.team == team || b.size != a.size {
				continue
			}
			ours, theirs := &sp.sides[team], &sp.sides[b.team]
			gap := ours.mean() - theirs.mean()
			shift := (a.sum - b.sum) * (1/float64(ours.players) + 1/float64(theirs.players))
			if gain := math.Abs(gap) - math.Abs(gap-shift); gain > most && s.canExchange(i, j) {
				out, in, most = a, b, gain
			}
		}
	}
	if out != nil {
		sp.exchange(out, in)
	}
	return out != nil
}

func (s *search) canExchange(i, j int) bool {
	sp := &s.splitter
	a, b := &sp.picks[i], &sp.picks[j]
	for k := range a.wishes {
		roleOf := func(p *pick) uint8 { return uint8(sp.seating.sitters[p.sitter+k].slot % sp.seating.roles) }
		if !slices.Contains(a.wishes[k].roles, roleOf(b)) || !slices.Contains(b.wishes[k].roles, roleOf(a)) {
			return false
		}
	}
	return s.mayJoin(i, b.team, j) && s.mayJoin(j, a.team, i)
}

func (sp *splitter) exchange(a, b *pick) {
	sp.sides[a.team].sum += b.sum - a.sum
	sp.sides[b.team].sum += a.sum - b.sum
	a.team, b.team = b.team, a.team
	for k := range a.wishes {
		x, y := &sp.seating.sitters[a.sitter+k], &sp.seating.sitters[b.sitter+k]
		x.slot, y.slot = y.slot, x.slot
	}
}
