package search

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// Confirm completes the lineup that the last search found, and leaves it seated in the judge.
// Every match comes through here, however it was proposed. It reports whether the judge passed it.
func (s *Searcher) Confirm() bool {
	if !s.windows.used {
		s.seatEarlier()
	}
	if s.Game == nil && len(s.judge.Teams) > 1 {
		s.drawSides()
		// A script may tell apart teams that the config does not.
		if s.passes(&s.trial) {
			return true
		}
	}
	return s.passes(&s.best)
}

// Fits reports whether a ticket could fill seats of a game now, were it the only newcomer.
func (s *Searcher) Fits(e *model.Entry, g *model.RunningGame, now time.Duration) bool {
	s.judge.StartFill(now, g)
	for team := range s.lineup.Sides {
		s.trial.picks, s.trial.roles = append(s.trial.picks[:0], pick{e, team}), s.trial.roles[:0]
		if s.lineup.Sides[team].Free() > 0 && s.passes(&s.trial) {
			return true
		}
	}
	return false
}

// Holds reports whether the last search found a lineup with this ticket in it.
func (s *Searcher) Holds(e *model.Entry) bool {
	return s.Found && slices.ContainsFunc(s.best.picks, func(p pick) bool { return p.entry == e })
}

// FirstDeadline returns the earliest deadline in the lineup that the last search found.
func (s *Searcher) FirstDeadline() time.Duration {
	first := model.Never
	for _, p := range s.best.picks {
		first = min(first, p.entry.Place.Since+s.judge.Config.MaxWait)
	}
	return first
}

// passes seats a proposal afresh, and reports whether it is legal now.
func (s *Searcher) passes(p *proposal) bool {
	l := s.lineup
	s.judge.RemoveAll(l.Roster)
	l.OldestToCome = model.Never
	for _, pick := range p.picks {
		if pick.entry.Gone {
			return false
		}
		l.OldestToCome = min(l.OldestToCome, pick.entry.Place.Joined)
	}
	l.RolesMayChange = len(p.roles) > 0
	for _, pick := range p.picks {
		if !s.judge.Add(pick.entry, pick.team, 0) {
			l.RolesMayChange = false
			return false
		}
	}
	copy(l.Roles, p.roles)
	l.RolesGiven, l.RolesMayChange = len(p.roles) > 0, false
	_, legal := s.judge.Finish(0)
	l.RolesGiven = false
	return legal
}

// drawSides makes a trial of the best lineup in which teams of one class have changed places at random.
// Those with players come first. The draw is a hash of the match, so that runs repeat.
func (s *Searcher) drawSides() {
	teams := s.judge.Teams
	draw := model.Hash(0).With(uint64(s.Now))
	// places holds the new place of each team that plays, plus one.
	places := model.Zeroed(s.places, len(teams))
	for _, p := range s.best.picks {
		draw, places[p.team] = draw.With(p.entry.Place.Order), -1
	}
	for class := range teams {
		if teams[class].Class != class {
			continue
		}
		playing, next := s.playing[:0], class
		for team := class; team < len(teams); team++ {
			if teams[team].Class != class || places[team] == 0 {
				continue
			}
			for teams[next].Class != class {
				next++
			}
			playing, draw = append(playing, team), draw.With(0)
			other := playing[draw%model.Hash(len(playing))]
			places[team] = places[other]
			places[other] = next + 1
			next++
		}
		s.playing = playing
	}
	s.trial.copyOf(&s.best)
	for i := range s.trial.picks {
		s.trial.picks[i].team = places[s.trial.picks[i].team] - 1
	}
	s.places = places
}
