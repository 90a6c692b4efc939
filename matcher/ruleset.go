package matcher

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// ruleset is validated Rules with what follows from them.
type ruleset struct {
	Rules
	seats       int
	largestTeam int
	// crowd is how many players in range LoadFactor asks for.
	crowd int
	hooks Hooks
	// spanPerDeviation is the range of a full match of evenly spaced ratings, over their deviation.
	spanPerDeviation float64
	weights

	// roles holds each role's name once. roleSeats and roleWeights follow its order.
	roles       []string
	roleSeats   []int
	roleWeights []float64
	// wishes holds those seen so far, by their roles. audition is the scratch space of canSeat.
	wishes   map[string]*wish
	audition seating
	// drafts says that the matches are small enough for a draft, which the next fields serve.
	drafts    bool
	teamSeats seatCounts
	// seatSets counts the different sets of seats in a team.
	seatSets int
	// seatShares holds the part that a seat of each role has in its team's rating.
	seatShares []float64
	// offers is the scratch space of offersOf.
	offers [2][]offer
	// layout is the empty teams.
	layout layout
	// teamsBySize holds the indexes of Teams, smallest team first.
	teamsBySize []int
	// oneSplit says that the match has one team, or one seat a team.
	oneSplit bool
	// ratedByMean says that a team's rating does not depend on its roles or the script.
	ratedByMean bool

	// players is the scratch space of partyOf, and seen that of checkGame.
	players []Player
	seen    map[string]bool

	// byRatingAlone says that any solo players who are close enough in rating make a match.
	byRatingAlone bool
	// facets counts the things that a match must agree on: each shared attribute, then the region.
	facets int
}

func compile(rules Rules) (*ruleset, error) {
	if err := rules.Validate(); err != nil {
		return nil, err
	}
	r := &ruleset{
		Rules:       rules,
		seats:       rules.seats(),
		largestTeam: slices.Max(rules.Teams),
		roles:       distinct(rules.Roles),
		facets:      len(rules.Shared),
		seen:        map[string]bool{},
	}
	r.crowd = int(min(math.Ceil(rules.LoadFactor*float64(r.seats)/float64(len(rules.Teams))), math.MaxInt32))
	r.spanPerDeviation = math.Sqrt(12 * float64(r.seats-1) / float64(r.seats+1))
	if rules.Script != nil {
		r.hooks = rules.Script.Defines()
	}
	if len(rules.LatencyMS) > 0 {
		r.facets++
	}
	r.compileRoles()
	r.compileTeams()
	if r.drafts = len(r.roles) > 0 && len(r.roles) <= draftRoles && r.seats <= draftSeats; r.drafts {
		r.compileSeats()
	}
	r.ratedByMean = len(r.roleWeights) == 0 && !r.hooks.Score
	r.byRatingAlone = len(r.roles) == 0 && len(rules.TeamGap) == 0 && len(rules.TierGap) == 0 && r.hooks == Hooks{}
	return r, nil
}

func (r *ruleset) compileRoles() {
	r.roleSeats, r.wishes = make([]int, len(r.roles)), map[string]*wish{}
	for _, role := range r.Roles {
		r.roleSeats[slices.Index(r.roles, role)]++
	}
	for _, role := range r.roles {
		if len(r.RoleWeights) > 0 {
			r.roleWeights = append(r.roleWeights, r.RoleWeights[role])
		}
	}
}

func (r *ruleset) compileTeams() {
	r.weights, r.oneSplit = weightsOf(&r.Rules), len(r.Teams) == 1 || r.largestTeam == 1
	r.layout.tally = nobody
	for team, size := range r.Teams {
		r.layout.sides, r.layout.slots = append(r.layout.sides, side{size: size, free: size}), append(r.layout.slots, r.roleSeats...)
		r.teamsBySize = append(r.teamsBySize, team)
	}
	slices.SortStableFunc(r.teamsBySize, func(a, b int) int { return r.Teams[a] - r.Teams[b] })
}

func (r *ruleset) compileSeats() {
	total := 0.0
	r.seatSets = 1
	for role, seats := range r.roleSeats {
		r.seatSets *= seats + 1
		r.teamSeats += oneSeat(role) * seatCounts(seats)
		weight := 1.0
		if len(r.roleWeights) > 0 {
			weight = r.roleWeights[role]
		}
		r.seatShares, total = append(r.seatShares, weight), total+weight*float64(seats)
	}
	for role := range r.seatShares {
		r.seatShares[role] /= total
	}
}

// filesAs reports whether two sets of rules admit the same tickets, and make the same entries of them.
func (r *ruleset) filesAs(other *ruleset) bool {
	return r.largestTeam == other.largestTeam && r.PartyRating == other.PartyRating && r.byRatingAlone == other.byRatingAlone &&
		slices.Equal(r.Roles, other.Roles) && slices.Equal(r.roleWeights, other.roleWeights) &&
		slices.Equal(r.Shared, other.Shared) && slices.Equal(r.LatencyMS, other.LatencyMS)
}

// partyRating is the one rating that stands for a ticket's players.
func (r *ruleset) partyRating(players []Player) float64 {
	sum, highest := 0.0, math.Inf(-1)
	for i := range players {
		sum += players[i].Rating
		highest = max(highest, players[i].Rating)
	}
	if r.PartyRating == Max {
		return highest
	}
	return sum / float64(len(players))
}

// region is a place where a party could play.
type region struct {
	name string
	// ms is the latency of the party's worst-placed player.
	ms float64
	// opens is the wait from which the limit admits ms.
	opens time.Duration
}

// regions returns those that the limit ever admits for all the players, best first.
func (r *ruleset) regions(players []Player) []region {
	var regions []region
	for name, worst := range players[0].LatencyMS {
		for i := range players[1:] {
			ms, ok := players[i+1].LatencyMS[name]
			if !ok {
				ms = math.Inf(1)
			}
			worst = max(worst, ms)
		}
		if opens := r.LatencyMS.reaches(worst); opens != never && !math.IsInf(worst, 1) {
			regions = append(regions, region{name, worst, opens})
		}
	}
	slices.SortFunc(regions, func(a, b region) int { return cmp.Or(cmp.Compare(a.ms, b.ms), cmp.Compare(a.name, b.name)) })
	return regions
}
