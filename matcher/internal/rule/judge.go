package rule

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// Judge holds a queue's rules and the one lineup that they are asked about.
type Judge struct {
	Config Config
	Layout
	Lineup model.Lineup
	// Rules holds the traits of each rule, in the order in which they are asked.
	Rules   []Traits
	Demands []Demand
	// SparesSolos says that rating alone decides which plain solo players make a match.
	// ByTeam says that a rule tells teammates from opponents, beside tickets' own terms.
	SparesSolos, ByTeam bool
	// Refuser is the rule that made Add or Finish fail last. Blocker is the first that did not pass that lineup at once.
	Refuser, Blocker int
	Meter            Meter

	rules []Rule
	// openings holds the lineup's opening after each pick, as a [running] total does.
	openings   []Opening
	attributes model.Attributes
	hooks      model.Hooks
	slots      int
	serial     uint64

	// The rules that others build on.
	ratingGap *ratingGap
	roles     *roles
	ratings   *teamRatings
	script    *script
}

// None stands in for the index of a rule.
const None = -1

// Opening sums up the verdicts on a lineup.
type Opening struct {
	// GapWait is the wait that the closeness gaps ask for, and Wait that of the other rules.
	GapWait, Wait, Delay time.Duration
	Penalty              float64
	// Blocker is the first rule that does not pass the lineup now, or None. slowest asks for the longest wait.
	Blocker, slowest int
}

// In returns the time until a lineup that has waited so long is legal.
func (o *Opening) In(wait time.Duration) time.Duration {
	return max(0, o.Delay, max(o.GapWait, o.Wait)-wait)
}

// NewJudge checks a config and makes its rules. It keeps the config's slices and maps.
func NewJudge(c Config) (*Judge, error) {
	j := &Judge{Config: c, attributes: model.Attributes{Defaults: c.Defaults}, openings: []Opening{{Blocker: None}}}
	j.SparesSolos = c.WidenBy != Newest // else it can pay to pass over a newer neighbour
	if c.Script != nil {
		j.hooks = c.Script.Defines()
	}
	for _, build := range append([]func(*Judge) error{layOut, checkChoices, checkTimes, checkDefaults}, builders...) {
		if err := build(j); err != nil {
			return nil, err
		}
	}
	j.Lineup.ByNewest = c.WidenBy == Newest
	for _, team := range j.Teams {
		j.Lineup.Sides = append(j.Lineup.Sides, model.Side{Size: team.Size})
	}
	return j, nil
}

func (j *Judge) add(r Rule, t Traits) {
	j.rules, j.Rules = append(j.rules, r), append(j.Rules, t)
	j.SparesSolos, j.ByTeam = j.SparesSolos && t.SparesSolos, j.ByTeam || t.ByTeam
}

func (j *Judge) newSlot() slot {
	j.slots++
	return slot(j.slots - 1)
}

// Start empties the lineup for a new match.
func (j *Judge) Start(now time.Duration, forced bool) {
	l := &j.Lineup
	l.Clear()
	l.Now, l.Forced, l.Game, l.OldestToCome = now, forced, nil, model.Never
	l.AnyRating, l.AsOneTeam, l.RolesGiven, l.RolesMayChange = false, false, false, false
}

// StartFill seats a running game's players. The rules see them but do not judge them.
func (j *Judge) StartFill(now time.Duration, g *model.RunningGame) {
	j.Start(now, false)
	l := &j.Lineup
	l.Game, l.InRoster = g, true
	for _, party := range g.Parties {
		l.Push(party.Entry, party.Team)
		for _, r := range j.rules {
			r.Add(l)
		}
		j.openings = append(j.openings[:len(l.Picks)], Opening{Blocker: None})
	}
	for _, r := range j.rules {
		r.Check(l)
	}
	l.InRoster, l.Roster = false, len(l.Picks)
	l.Steps += 2 * len(l.Picks)
}

// Add seats a ticket, unless the lineup could then not be legal within a time.
func (j *Judge) Add(e *model.Entry, team int, within time.Duration) bool {
	l := &j.Lineup
	n := len(l.Picks)
	l.Push(e, team)
	l.Steps++
	j.openings = append(j.openings[:n+1], j.openings[n])
	o, wait := &j.openings[n+1], l.LongestWait()
	for i, r := range j.rules {
		if v := r.Add(l); v != (Verdict{}) && !j.take(o, i, v, wait, within) {
			l.Pop()
			return false
		}
	}
	return true
}

// Remove unseats the last ticket.
func (j *Judge) Remove() { j.Lineup.Pop() }

// RemoveAll unseats the tickets from the nth on.
func (j *Judge) RemoveAll(n int) {
	for len(j.Lineup.Picks) > n {
		j.Lineup.Pop()
	}
}

// Opening is a lower bound for any lineup that holds those seated. It is valid until the next Add.
func (j *Judge) Opening() *Opening { return &j.openings[len(j.Lineup.Picks)] }

// Finish judges the lineup as it stands, and reports whether it is legal within a time.
// It then has its roles, its region and its teams' ratings.
func (j *Judge) Finish(within time.Duration) (Opening, bool) {
	l := &j.Lineup
	o, wait := *j.Opening(), l.Wait()
	l.Steps += 1 + len(l.Sides)/2
	if o.Blocker == None && o.In(wait) > 0 { // its picks were passed on the wait of a ticket that it does not hold
		o.Blocker = o.slowest
	}
	if o.In(wait) > within {
		j.Refuser, j.Blocker = o.Blocker, o.Blocker
		return o, false
	}
	for i, r := range j.rules {
		if v := r.Check(l); v != (Verdict{}) && !j.take(&o, i, v, wait, within) {
			return o, false
		}
	}
	return o, true
}

// take adds a rule's verdict to an opening, and reports whether it leaves time enough.
func (j *Judge) take(o *Opening, rule int, v Verdict, wait, within time.Duration) bool {
	closeness := j.Rules[rule].Closeness
	if closeness && j.Lineup.Forced {
		return true
	}
	if v.Wait > max(o.Wait, o.GapWait) {
		o.slowest = rule
	}
	if closeness {
		o.GapWait = max(o.GapWait, v.Wait)
	} else {
		o.Wait = max(o.Wait, v.Wait)
	}
	o.Delay, o.Penalty = max(o.Delay, v.Delay), o.Penalty+v.Penalty
	in := max(v.Delay, v.Wait-wait)
	if in > 0 && (o.Blocker == None || rule < o.Blocker) {
		o.Blocker = rule
	}
	if in > within {
		j.Refuser, j.Blocker = rule, o.Blocker
		return false
	}
	return true
}

// Describe completes a match with what the rules know of the finished lineup.
func (j *Judge) Describe(match *model.Match) {
	l := &j.Lineup
	if !j.hooks.WinChance { // the script's odds are set already
		j.setOdds()
	}
	match.Region, match.Forced = j.region(), l.Forced
	if l.Game != nil {
		match.Game = l.Game.ID
	}
	for i := range l.Sides {
		side, team := &l.Sides[i], &match.Teams[i]
		team.Name, team.Rating, team.WinChance, team.OpenSeats = j.Teams[i].Name, side.Rating, side.WinChance, side.Free()
	}
	if j.slots == 0 {
		return
	}
	for _, r := range j.rules {
		if d, ok := r.(describer); ok {
			d.describe(l, match)
		}
	}
}

// region is that of the finished lineup.
func (j *Judge) region() string {
	if g := j.Lineup.Game; g != nil {
		return g.Region
	}
	return j.Lineup.Region
}

// Dimensions returns the Keys of each rule that has them.
func (j *Judge) Dimensions() (keys []func(*model.Entry) []string) {
	for i := range j.Rules {
		if j.Rules[i].Keys != nil {
			keys = append(keys, j.Rules[i].Keys)
		}
	}
	return keys
}

// RuleOfDimension returns the index of the rule behind one of the dimensions.
func (j *Judge) RuleOfDimension(dimension int) int {
	return slices.IndexFunc(j.Rules, func(t Traits) bool {
		if t.Keys != nil {
			dimension--
		}
		return dimension < 0
	})
}

// fullNeeds returns what a full match around a solo player needs towards each demand.
func (j *Judge) fullNeeds() (needs []int) {
	full := Needs{Ticket: &model.Entry{Players: 1}}
	for _, team := range j.Teams {
		full.Least = append(full.Least, team.Size)
	}
	for _, d := range j.Demands {
		needs = append(needs, d.Need(full))
	}
	return needs
}

// Supplies counts what a ticket brings towards a demand at a time.
func (j *Judge) Supplies(e *model.Entry, demand int, at time.Duration) int {
	if e.Party == nil {
		return 0
	}
	supply := int(e.Party.Supply[demand])
	if after := j.Demands[demand].AnyoneAfter; after > 0 && e.Wait(at) >= after {
		return max(supply, e.Size())
	}
	return supply
}
