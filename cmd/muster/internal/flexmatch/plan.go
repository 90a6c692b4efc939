package flexmatch

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

// plan shares a rule set out between the config and the script.
type plan struct {
	*ruleSet
	queueName string
	notes     *notes
	declared
	required []*statement
	scripted []*statement // the requirements that the config does not ensure
	// scriptedSizes says that an expansion does what min_size cannot: change the most players, or raise the fewest.
	scriptedSizes bool
}

// declared is what the config says of the rules. An unlimited schedule sets no limit.
type declared struct {
	rating                                    string // the attribute
	sizeGap, ratingGap, teamGap, latencyCurve schedule
	needsRegions                              bool
	declaredRules                             []declaredRule
	conditions                                []teamCondition
}

type teamCondition struct {
	teams []int
	condition
}

func newPlan(set *ruleSet, queueName string, notes *notes) (*plan, error) {
	none := flat(unlimited)
	p := &plan{ruleSet: set, queueName: queueName, notes: notes, required: set.requirements(), declared: declared{
		rating: set.chooseRating(), sizeGap: none, ratingGap: none, teamGap: none, latencyCurve: none,
		needsRegions: slices.ContainsFunc(set.rules, func(r *rule) bool { return r.kind == latency }),
	}}
	p.scriptedSizes = slices.ContainsFunc(set.teams, func(t team) bool { return !t.maxPlayers.isFlat() || !t.minPlayers.neverRises() })
	if err := p.check(); err != nil {
		return nil, err
	}
	// What a rule on teams' means needs depends on whether the teams are of one size.
	p.shareOut(slices.SortedStableFunc(slices.Values(p.required), func(a, b *statement) int { return sizeRank(a) - sizeRank(b) }))
	for _, r := range p.scriptedRules() {
		if r.kind == latency {
			notes.add(Stricter, "rule %s is judged in the one region that Muster picks, even if another would pass", r.name)
		}
	}
	p.notePreferences()
	return p, nil
}

func sizeRank(s *statement) int {
	if s.rule != nil {
		if spread, ok := s.rule.spread(); ok && spread.kind == teamSizes {
			return 0
		}
	}
	return 1
}

// shareOut gives each requirement to the config or the script. Each try loads
// the whole config, so it takes twice as many as the last, until one is refused.
func (p *plan) shareOut(left []*statement) {
	for count := 1; len(left) > 0; {
		count = min(count, len(left))
		switch err := p.tryToDeclare(left[:count]); {
		case err == nil:
			left, count = left[count:], 2*count
		case count > 1:
			count = 1
		default:
			p.notes.add(Check, "rule %s is left to the script, since the config would be refused: %v", left[0].rule.name, err)
			p.scripted, left = append(p.scripted, left[0]), left[1:]
		}
	}
}

// tryToDeclare takes back all of the declarations if a config cannot hold them, as with one rule too many.
func (p *plan) tryToDeclare(statements []*statement) error {
	declared, scripted, notes := p.declared, p.scripted, *p.notes
	for _, s := range statements {
		if s.rule == nil || !p.declare(s.rule) {
			p.scripted = append(p.scripted, s)
		}
	}
	err := p.check()
	if err != nil {
		p.declared, p.scripted, *p.notes = declared, scripted, notes
	}
	return err
}

// check loads the config so far, as the service would.
func (p *plan) check() error {
	text, err := p.queue().yaml(p.queueName)
	if err != nil {
		return err
	}
	_, err = config.Parse(text)
	if fault, ok := errors.AsType[*config.Error](err); ok {
		fault.Line = 0 // of a file that the user never sees
	}
	return err
}

// chooseRating picks the attribute by which the matcher finds near players and evens the teams.
func (set *ruleSet) chooseRating() string {
	candidates := []string{set.BalancedAttribute}
	for _, kind := range []subjectKind{teamMeans, players} {
		for _, r := range set.rules {
			if s, ok := r.spread(); ok && s.kind == kind && r.kind == distance {
				candidates = append(candidates, s.attribute.name)
			}
		}
	}
	for _, r := range set.rules {
		if r.kind == distanceSort && r.ascending {
			candidates = append(candidates, r.sortAttribute)
		}
	}
	for _, name := range append(candidates, set.SortBy...) {
		if a, _ := set.attribute(name); a.kind == numberType && name != "id" {
			return name
		}
	}
	return ""
}

func (p *plan) notePreferences() {
	for _, r := range p.rules {
		if r.isSort() && (r.kind != distanceSort || !r.ascending || r.sortAttribute != p.rating) {
			p.notes.add(Dropped, "rule %s: tickets are not sorted by %s", r.name, r.sortAttribute)
		}
	}
	for _, name := range p.SortBy {
		if name != p.rating {
			p.notes.add(Dropped, "sortByAttributes: tickets are not sorted by %s", name)
		}
	}
	if p.Batching == "fastestRegion" {
		p.notes.add(Dropped, "batchingPreference: players are not grouped by their fastest region. A latency rule makes Muster prefer low pings")
	}
	if p.BackfillPriority == "low" || p.BackfillPriority == "normal" {
		p.notes.add(Dropped, "backfillPriority: running games are always filled ahead of new matches")
	}
	p.notes.add(Check, "max_wait is %v: set it to the matchmaking configuration's RequestTimeoutSeconds", p.maxWait())
}

// maxWait leaves the last expansion time to work.
func (p *plan) maxWait() duration { return duration(max(3*time.Minute, p.lastExpansion+2*time.Minute)) }

func (p *plan) queue() *queue {
	q := &queue{
		Teams: p.shapes(), WidenBy: "oldest", RatingFrom: p.rating, RatingGap: curve(p.ratingGap),
		Defaults: map[string]flow[oneOrList]{}, MaxWait: p.maxWait(),
	}
	if p.byNewest() {
		q.WidenBy = "newest"
	}
	if slices.ContainsFunc(p.teams, p.canDifferFromItsLike) {
		q.SizeGap = steps(p.sizeGap)
	}
	if !p.teamGap.always(unlimited) {
		q.TeamGap = curve(p.teamGap)
	}
	if p.needsRegions {
		q.Latency = curve(p.latencyCurve)
	}
	for _, a := range p.attributes {
		if len(a.defaults) > 0 {
			q.Defaults[a.name] = flow[oneOrList]{a.defaults}
		}
	}
	for _, r := range p.declaredRules {
		q.Rules = append(q.Rules, flow[declaredRule]{r})
	}
	return q
}

// teamsLike returns the places of the teams with as many seats, among which size_gap holds.
func (set *ruleSet) teamsLike(t team) []int {
	return slices.DeleteFunc(set.allTeams(), func(i int) bool { return set.teams[i].seats() != t.seats() })
}

func (set *ruleSet) canDifferFromItsLike(t team) bool {
	return !t.isAlwaysFull() && len(set.teamsLike(t)) > 1
}

// shapes gives a definition with a quantity one shape, unless rules tell its teams apart.
func (p *plan) shapes() (shapes []flow[shape]) {
	for first := 0; first < len(p.teams); {
		end, alike := first+1, true
		for ; end < len(p.teams) && p.teams[end].name == p.teams[first].name; end++ {
			alike = alike && reflect.DeepEqual(p.shape(end, ""), p.shape(first, "")) && !p.tellsApart(first, end)
		}
		if alike && end-first > 1 {
			shapes = append(shapes, flow[shape]{p.shape(first, p.teams[first].name)})
			shapes[len(shapes)-1].item.Count = end - first
		} else {
			for i := first; i < end; i++ {
				shapes = append(shapes, flow[shape]{p.shape(i, p.teams[i].ownName)})
			}
		}
		first = end
	}
	return shapes
}

// tellsApart reports whether some rule reads one of two teams and not the other.
func (set *ruleSet) tellsApart(a, b int) bool {
	readsOne := func(e expression) bool { return slices.Contains(e.teams, a) != slices.Contains(e.teams, b) }
	return slices.ContainsFunc(set.rules, func(r *rule) bool {
		return slices.ContainsFunc(r.measurements, readsOne) || r.reference.expression != nil && readsOne(*r.reference.expression)
	})
}

func (p *plan) shape(place int, name string) shape {
	t := p.teams[place]
	s := shape{Name: name, Size: t.seats()}
	if !t.isAlwaysFull() {
		s.MinSize = steps(t.minPlayers.soFar(math.Min))
	}
	for _, c := range p.conditions {
		if slices.Contains(c.teams, place) {
			s.Require = append(s.Require, c.condition)
		}
	}
	return s
}

// addDeclared names the rule after its source, and leaves it out if the config has it already.
func (p *plan) addDeclared(source *rule, added declaredRule) {
	for _, old := range p.declaredRules {
		old.Name = ""
		if reflect.DeepEqual(old, added) {
			return
		}
	}
	if len(source.name) <= codec.MaxNameBytes {
		added.Name = source.name
	}
	p.declaredRules = append(slices.Clip(p.declaredRules), added)
}
