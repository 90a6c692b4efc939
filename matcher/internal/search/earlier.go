package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// This file keeps the promise that earlier goes first.

// earlier is its scratch space.
type earlier struct {
	// tickets holds the best lineup's, and passed those who wait and were passed over for one of them.
	tickets, passed []*model.Entry
	// cutShort says that there were too many to list.
	cutShort bool
}

// mostPassed bounds the tickets that are looked at for one kind of seat, and mostRefused the exchanges that may fail.
const mostPassed, mostRefused = 4096, 16

// OlderRivals appends a few candidates that should choose before the anchor, because its best lineup is
// overdue and they are older than all its tickets. Such a lineup was chosen for its cost alone.
func (s *Searcher) OlderRivals(rivals []*model.Entry, hasChosen func(*model.Entry) bool) []*model.Entry {
	const most = 4
	if !s.best.overdue {
		return rivals
	}
	oldest := slices.MinFunc(s.best.picks, func(a, b pick) int { return model.ByAge(a.entry, b.entry) }).entry
	// Tickets with ranges of their own pile up at every distance, and the oldest of them all would seldom be near.
	reach := math.Inf(1)
	if party := s.Anchor.Party; party != nil && len(party.Require) > 0 {
		ratings := s.best.ratings()
		reach = 2 * ratings.Width()
	}
	for i := range s.candidates {
		c := &s.candidates[i]
		if c.opensIn == 0 && math.Abs(c.offset) <= reach && c.entry.Before(oldest) && !hasChosen(c.entry) {
			rivals = append(rivals, c.entry)
		}
	}
	slices.SortFunc(rivals, model.ByAge)
	return rivals[:min(len(rivals), most)]
}

// seatEarlier gives a waiting ticket the seat of a later one that is alike, if it lies strictly inside
// the lineup's range or has that one's rating. The judge must pass the exchange. Unless the two have
// one rating, it must also not widen the gap between teams of several players.
func (s *Searcher) seatEarlier() {
	refused, exchanged := 0, false
	for _, e := range s.passedOver() {
		ratings := s.best.ratings()
		owed := s.seatOwed(e, ratings.Low < e.Rating && e.Rating < ratings.High)
		switch {
		case owed < 0 || refused > mostRefused:
		case s.substitute(owed, e):
			exchanged = true
		default:
			refused++
		}
	}
	if refused > 0 || exchanged || s.earlier.cutShort {
		s.seatEarlierEquals()
	}
}

// seatEarlierEquals sees to the exchanges between equal ratings alone, which hold when the others yield.
func (s *Searcher) seatEarlierEquals() {
	for n := range s.best.picks {
		seated, refused := s.best.picks[n].entry, 0
		x := s.pool.Alike(seated)
		for item := range x.From(x.Seek(seated.Rating)) {
			e := item.Entry
			if item.Rating > seated.Rating || !e.Before(seated) || refused > mostRefused {
				break
			}
			if e.Likeness() != seated.Likeness() || slices.ContainsFunc(s.best.picks, func(p pick) bool { return p.entry == e }) {
				continue
			}
			if owed := s.seatOwed(e, false); owed < 0 || !s.substitute(owed, e) {
				refused++
			}
		}
	}
}

func (p *proposal) ratings() (ratings model.Spread) {
	for i := range p.picks {
		ratings.Add(p.picks[i].entry.Rating)
	}
	return ratings
}

// passedOver lists, oldest first, the tickets in the lineup's range that came before one of its own that is like them.
func (s *Searcher) passedOver() []*model.Entry {
	seated := s.earlier.tickets[:0]
	for _, p := range s.best.picks {
		seated = append(seated, p.entry)
	}
	slices.SortFunc(seated, func(a, b *model.Entry) int { return cmp.Or(cmp.Compare(a.Likeness(), b.Likeness()), model.ByAge(b, a)) })
	s.earlier = earlier{tickets: seated, passed: s.earlier.passed[:0]}
	ratings := s.best.ratings()
	for len(seated) > 0 {
		n := 1
		for n < len(seated) && seated[n].Likeness() == seated[0].Likeness() {
			n++
		}
		s.addPassedOver(seated[:n], ratings)
		seated = seated[n:]
	}
	slices.SortFunc(s.earlier.passed, model.ByAge)
	return s.earlier.passed
}

// addPassedOver lists those who came before the first of some seated tickets, which are alike and latest first.
func (s *Searcher) addPassedOver(seated []*model.Entry, ratings model.Spread) {
	latest, x := seated[0], s.pool.Alike(seated[0])
	p, taken := x.Seek(ratings.Low), 0
	for looked := 0; x.Holds(p) && x.At(p).Rating <= ratings.High; looked++ {
		if looked == mostPassed {
			s.earlier.cutShort = true
			return
		}
		item := x.At(p)
		isEarlier := item.Joined <= latest.Place.Joined && item.Entry.Before(latest)
		if isEarlier && item.Entry.Likeness() == latest.Likeness() && !slices.Contains(seated, item.Entry) {
			s.earlier.passed, taken = append(s.earlier.passed, item.Entry), taken+1
		}
		// Of one rating, only the earliest few can get seats.
		p = x.Above(p)
		if !x.Holds(p) || x.At(p).Rating > item.Rating {
			taken = 0
		} else if !isEarlier || taken > len(seated)+mostRefused {
			p, taken = x.SeekAbove(item.Rating), 0
		}
		s.lineup.Steps++
	}
}

// seatOwed returns the index of the latest pick that is like a ticket and came after it, or -1.
// It must have the ticket's rating unless any will do.
func (s *Searcher) seatOwed(e *model.Entry, anyRating bool) int {
	picks, latest := s.best.picks, -1
	for i := range picks {
		other := picks[i].entry
		if s.Forced && other == s.Anchor { // the match is forced for its sake
			continue
		}
		if s.yields(e) && !s.yields(other) {
			continue
		}
		if (anyRating || other.Rating == e.Rating) && other.Likeness() == e.Likeness() && e.Before(other) && (latest < 0 || picks[latest].entry.Before(other)) {
			latest = i
		}
	}
	return latest
}

// substitute puts a ticket in place of the best lineup's nth, if it may.
func (s *Searcher) substitute(n int, e *model.Entry) bool {
	mindsGap := !s.judge.OneSplit() && e.Rating != s.best.picks[n].entry.Rating
	if mindsGap && !s.passes(&s.best) {
		return false
	}
	gap := s.judge.TeamGap()
	s.trial.copyOf(&s.best)
	s.trial.picks[n].entry = e
	if !s.passes(&s.trial) || mindsGap && s.judge.TeamGap() > gap {
		return false
	}
	s.best.picks[n].entry = e
	return true
}
