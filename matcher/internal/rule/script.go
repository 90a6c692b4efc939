package rule

import (
	"maps"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// script is the rule that the operator's script allows the match. It is asked about each
// pair as soon as they are seated, and about each team as soon as it is full, so that a
// refusal prunes the search. A ticket's fact is a hash of what the script can read of it.
type script struct {
	slot
	judge *Judge
	calls
}

var scriptRefuses = model.Obstacle{Code: model.NeedsScript, Message: "the queue's own rules allow no match yet"}

func addScript(j *Judge) error {
	if j.hooks == (model.Hooks{}) {
		return nil
	}
	j.script = &script{slot: j.newSlot(), judge: j, calls: newCalls(j.Config.Script, &j.Meter)}
	if j.hooks.AllowsMatch && j.script.whole == nil {
		return model.Errorf("script", "defines AllowsMatch, but has no such method")
	}
	if j.hooks.Compatible {
		if err := addScriptPairs(j, j.script); err != nil {
			return err
		}
	}
	j.add(j.script, Traits{Obstacle: scriptRefuses, ByTeam: j.hooks.Allows})
	return nil
}

// HasScript reports whether a script has a say. Its answers can change at any time.
func (j *Judge) HasScript() bool { return j.script != nil }

// Admit gives each player all the attributes that apply to them.
func (r *script) Admit(e *model.Entry) error {
	party, shared := e.Party, merged(e.Party.Attributes, r.judge.Config.Defaults)
	var h model.Hash
	for i := range party.Players {
		if len(shared) > 0 {
			editPlayer(party, i).Attributes = merged(party.Players[i].Attributes, shared)
		}
		p := &party.Players[i]
		h = hashValues(h.With(uint64(p.Tier)), p.Roles)
		for _, name := range slices.Sorted(maps.Keys(p.Attributes)) {
			h = hashValues(h.WithText(name), p.Attributes[name])
		}
	}
	r.fact(e).SetNumber(h.Code())
	return nil
}

func (r *script) Add(l *model.Lineup) Verdict {
	top := l.Top()
	if top.Team == model.AnyTeam || l.InRoster || r.meter.Muted {
		return Verdict{}
	}
	for i := top.Previous; i >= 0 && r.judge.hooks.Allows; i = l.Picks[i].Previous {
		if !r.allowsTeammates(l, &l.Picks[i], top) {
			return never
		}
	}
	if l.Sides[top.Team].Free() > 0 || l.RolesMayChange {
		return Verdict{}
	}
	full := func(team int) bool { return l.Sides[team].Free() == 0 }
	if !r.judge.ratings.rate(l, top.Team) || !r.allowsTeam(l, top.Team, len(l.Sides), full) {
		return never
	}
	return Verdict{}
}

func (r *script) Check(l *model.Lineup) Verdict {
	if l.InRoster {
		return Verdict{}
	}
	// A running game's team is not finished until it is full.
	finished := func(team int) bool { return l.Sides[team].Players > 0 && (l.Game == nil || l.Sides[team].Free() == 0) }
	for team := range l.Sides {
		if finished(team) && !r.allowsTeam(l, team, team, finished) {
			return never
		}
	}
	// What the script says of a match now tells nothing of the time at which other rules will let it form.
	if r.judge.hooks.AllowsMatch && r.judge.Opening().In(l.Wait()) == 0 && !r.allowsMatch(l) {
		return never
	}
	return Verdict{}
}

// The questions, for the keys of their answers.
const (
	askTeammates = iota
	askTeam
	askOpponents
	askMatch
	askPair
	askScore
	askChance
)

func (r *script) question(l *model.Lineup, kind uint64) model.Hash {
	if l.Forced {
		kind += 100
	}
	return model.Hash(0).With(uint64(l.Now)).With(kind)
}

func withTicket(h model.Hash, e *model.Entry) model.Hash {
	return h.With(e.Party.Serial).With(uint64(e.Place.Joined))
}

// teamKey stands for a team's class, tickets and roles, in whatever order they were seated.
func (r *script) teamKey(l *model.Lineup, team int) uint64 {
	key := uint64(r.judge.Teams[team].Class)
	for p := range l.Team(team) {
		h := withTicket(0, p.Entry)
		for i := 0; r.judge.roles != nil && i < p.Entry.Size(); i++ {
			h = h.With(uint64(l.Roles[p.First+i]))
		}
		key += uint64(h)
	}
	l.Steps++
	return key
}

func (r *script) allowsTeammates(l *model.Lineup, a, b *model.Pick) bool {
	if b.Entry.Before(a.Entry) {
		a, b = b, a
	}
	key := withTicket(withTicket(r.question(l, askTeammates).With(uint64(r.judge.Teams[a.Team].Class)), a.Entry), b.Entry)
	return r.allows(l, key, func() (bool, error) {
		return r.script.Allows(r.partyGroup(l, 0, a), r.partyGroup(l, 1, b), model.Teammates)
	})
}

// allowsTeam asks about a team, and about it against each finished one of the first so many.
// In a running game only what a newcomer has changed is asked about.
func (r *script) allowsTeam(l *model.Lineup, team, teams int, finished func(team int) bool) bool {
	if !r.judge.hooks.Allows {
		return true
	}
	alone := func() (bool, error) { return r.script.Allows(r.teamGroup(l, 0, team), nil, model.AsTeam) }
	if l.Gained(team) && !r.allows(l, r.question(l, askTeam).With(r.teamKey(l, team)), alone) {
		return false
	}
	for other := range teams {
		if other == team || !finished(other) || !l.Gained(team) && !l.Gained(other) {
			continue
		}
		a, b := min(team, other), max(team, other)
		opposed := func() (bool, error) {
			return r.script.Allows(r.teamGroup(l, 0, a), r.teamGroup(l, 1, b), model.Opponents)
		}
		if !r.judge.ratings.rate(l, other) || !r.allows(l, r.question(l, askOpponents).With(r.teamKey(l, a)).With(r.teamKey(l, b)), opposed) {
			return false
		}
	}
	return true
}

func (r *script) allowsMatch(l *model.Lineup) bool {
	key := r.question(l, askMatch)
	for team := range l.Sides {
		key = key.With(r.teamKey(l, team))
	}
	return r.allows(l, key, func() (bool, error) {
		for team := range l.Sides {
			r.teamGroup(l, team, team).Region = r.judge.region()
		}
		return r.whole.AllowsMatch(r.groups[:len(l.Sides)])
	})
}

func (r *script) score(l *model.Lineup, team int) (float64, bool) {
	return r.ask(l, r.question(l, askScore).With(r.teamKey(l, team)), func() (float64, error) {
		return checkedScore(r.script, r.teamGroup(l, 0, team))
	})
}

func (r *script) winChance(l *model.Lineup) (float64, bool) {
	return r.ask(l, r.question(l, askChance).With(r.teamKey(l, 0)).With(r.teamKey(l, 1)), func() (float64, error) {
		return checkedChance(r.script, r.teamGroup(l, 0, 0), r.teamGroup(l, 1, 1))
	})
}
