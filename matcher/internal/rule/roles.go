package rule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// roles is the rule that each player gets a role that they asked for, or any once their ticket has waited for autofill.
// Of the ways to seat a team it takes the one with the most first choices; seating.go finds that.
//
// A ticket's fact holds a wish for each player: the indexes of their roles, as the bytes of a string. An empty wish takes any.
type roles struct {
	slot
	names    []string
	autofill time.Duration
	// seats counts each team's seats of each role. It is nil for a team without roles.
	// Its last item, and that of players, stands for all the teams as one.
	seats [][]int16
	// players holds those of each team in the order of their coming, and seatings their roles after each pick.
	players  [][]sitter
	seatings running[seating]
	paths    paths
}

func addRoles(j *Judge) error {
	r := &roles{autofill: j.Config.AutofillAfter, players: make([][]sitter, len(j.Teams)+1)}
	if err := r.readNames(j); err != nil {
		return err
	}
	if len(r.names) == 0 {
		if r.autofill != 0 {
			return model.Errorf("autofill_after", "needs a queue with roles")
		}
		return nil
	}
	var all []string
	for _, team := range j.Teams {
		r.seats, all = append(r.seats, r.countSeats(team.Roles)), append(all, team.Roles...)
	}
	if len(all) < j.Seats {
		all = nil
	}
	r.seats = append(r.seats, r.countSeats(all))
	r.slot, j.roles = j.newSlot(), r
	j.add(r, Traits{
		Obstacle: model.Obstacle{Code: model.NeedsRole, Message: "the players in range cannot fill all the roles"},
		Refusal:  "the party's roles cannot all be met in one team of " + strings.Join(j.Teams[0].Roles, ", "),
	})
	for role, name := range r.names {
		j.Demands = append(j.Demands, Demand{
			Code: model.NeedsRole, Name: name, Noun: name, Plural: name + " players", AnyoneAfter: r.autofill,
			Supply: func(e *model.Entry) int { return r.supply(j, e, uint8(role)) },
			Need:   func(n Needs) int { return r.need(j, n, role) },
		})
	}
	return checkWait("autofill_after", r.autofill)
}

func (r *roles) countSeats(names []string) []int16 {
	if len(names) == 0 {
		return nil
	}
	seats := make([]int16, len(r.names))
	for _, name := range names {
		seats[r.index(name)]++
	}
	return seats
}

func (r *roles) readNames(j *Judge) error {
	for _, team := range j.Teams {
		key := "roles"
		if len(j.Config.Shapes) > 0 && j.Config.Shapes[team.Item].Roles != nil {
			key = j.teamKey(team.Item, "roles")
		}
		if len(team.Roles) > 0 && len(team.Roles) != team.Size {
			return model.Errorf(key, "names %d seats, but a team has %d; repeat a name for several seats", len(team.Roles), team.Size)
		}
		for _, name := range team.Roles {
			switch {
			case name == "":
				return model.Errorf(key, "a role needs a name")
			case slices.Contains(r.names, name):
			case len(r.names) == model.MaxRoles:
				return model.Errorf(key, "a queue may have at most %d different roles", model.MaxRoles)
			default:
				r.names = append(r.names, name)
			}
		}
	}
	return nil
}

// index returns that of a role, or [model.NoRole]. The rule may be nil.
func (r *roles) index(name string) uint8 {
	if r == nil {
		return model.NoRole
	}
	return uint8(slices.Index(r.names, name))
}

// RoleName returns the name of one of [model.Lineup.Roles].
func (j *Judge) RoleName(role uint8) string {
	if role == model.NoRole {
		return ""
	}
	return j.roles.names[role]
}

// HasRoles reports whether any team has roles.
func (j *Judge) HasRoles() bool { return j.roles != nil }

func (r *roles) unknown(role string) string {
	return fmt.Sprintf("%q is not one of %s", role, strings.Join(r.names, ", "))
}

func (r *roles) Admit(e *model.Entry) error {
	wishes := make([]string, e.Size())
	r.fact(e).Values = wishes
	for i := range wishes {
		wish := make([]byte, 0, model.MaxRoles)
		for _, name := range e.Party.Players[i].Roles {
			role := r.index(name)
			if role == model.NoRole {
				return &model.FieldError{Field: playerKey(i, "roles"), Cause: r.unknown(name)}
			}
			if !slices.Contains(wish, role) {
				wish = append(wish, role)
			}
		}
		wishes[i] = string(wish)
	}
	return nil
}

func (r *roles) checkGame(g *model.Game) error {
	for team, members := range g.Teams {
		for i := range members {
			if role := members[i].Role; r.seats[team] != nil && r.index(role) == model.NoRole {
				return &model.FieldError{Field: memberKey(team, i, "role"), Cause: r.unknown(role)}
			}
		}
	}
	return nil
}

func (r *roles) supply(j *Judge, e *model.Entry, role uint8) (players int) {
	if e.NoFill { // its team needs nobody else
		return j.LargestTeam
	}
	for _, wish := range r.fact(e).Values {
		if wish == "" || strings.IndexByte(wish, role) >= 0 {
			players++
		}
	}
	return players
}

// need counts the seats of a role that cannot all be among those left open.
func (r *roles) need(j *Judge, n Needs, role int) (seats int) {
	for team, least := range n.Least {
		if r.seats[team] != nil {
			seats += max(0, int(r.seats[team][role])-(j.Teams[team].Size-least))
		}
	}
	return seats
}

func (r *roles) Add(l *model.Lineup) Verdict {
	top := l.Top()
	team, first := top.Team, top.Previous < 0
	if l.AsOneTeam {
		team, first = len(l.Sides), len(l.Picks) == 1
	}
	if team == model.AnyTeam {
		return Verdict{}
	}
	for len(l.Roles) < l.Players {
		l.Roles = append(l.Roles, model.NoRole)
	}
	e := top.Entry
	if r.seats[team] == nil {
		for i := range e.Size() {
			l.Roles[top.First+i] = model.NoRole
		}
		return Verdict{}
	}
	before, after := r.seatings.step(l, !l.AsOneTeam)
	after.start(before, r.seats[team], first)
	players, penalty, moved := r.players[team][:len(after.roles)], after.penalty, false
	for i, wish := range r.fact(e).Values {
		players = append(players, sitter{wish: wish, index: top.First + i, fixed: l.InRoster, autofillIn: r.autofillIn(e, l.Now)})
		after.hasFlexible = after.hasFlexible || wish == "" && !l.InRoster
		switch {
		case l.InRoster:
			after.take(l.Game.Parties[len(l.Picks)-1].Roles[i])
		case after.takeFirstChoice(wish):
		case r.paths.seat(after, players, &l.Steps):
			moved = true
		default:
			return never
		}
	}
	r.players[team] = players
	r.show(l, players, after)
	if moved {
		after.penalty, after.delay = r.weigh(l, players)
	}
	return Verdict{Delay: after.delay, Penalty: after.penalty - penalty}
}

// LikelyPenalty tells at a glance what a ticket would bring to a team: a miss for each player whose first role is taken.
func (j *Judge) LikelyPenalty(e *model.Entry, team int) (penalty float64) {
	l, r := &j.Lineup, j.roles
	if r == nil || r.seats[team] == nil || l.Sides[team].Players == 0 {
		return 0
	}
	seating := r.seatings.ofTeam(l, team)
	for _, wish := range r.fact(e).Values {
		if wish != "" && seating.free[wish[0]] <= 0 && !seating.hasFlexible {
			penalty += missPenalty
		}
	}
	return penalty
}

func (r *roles) autofillIn(e *model.Entry, now time.Duration) time.Duration {
	if r.autofill == 0 {
		return model.Never
	}
	return max(0, r.autofill-e.Wait(now))
}

// show puts a team's seating into the lineup.
func (r *roles) show(l *model.Lineup, players []sitter, s *seating) {
	for i, role := range s.roles {
		l.Roles[players[i].index] = role
	}
}

// weigh returns the penalty of the roles that some players have in the lineup, and the time until autofill allows them.
func (r *roles) weigh(l *model.Lineup, players []sitter) (penalty float64, delay time.Duration) {
	for i := range players {
		p := &players[i]
		misfit := p.misfit(l.Roles[p.index])
		if misfit >= unasked {
			penalty, delay = penalty+autofillMisses*missPenalty, max(delay, p.autofillIn)
		} else {
			penalty += missPenalty * float64(misfit) / secondChoice
		}
	}
	return penalty, delay
}

const (
	// missPenalty is that of a player who gets their second role.
	missPenalty = 0.839
	// autofillMisses is how many times that an unasked role counts.
	autofillMisses = 8
)

// Check puts every team's best seating into the lineup, or weighs the roles that the search has put there.
func (r *roles) Check(l *model.Lineup) (v Verdict) {
	for team := range l.Sides {
		if r.seats[team] == nil || l.Sides[team].Players == 0 {
			continue
		}
		best := r.seatings.ofTeam(l, team)
		players := r.players[team][:len(best.roles)]
		if !l.RolesGiven {
			r.show(l, players, best)
			continue
		}
		penalty, delay := r.weigh(l, players)
		v.Penalty, v.Delay = v.Penalty+penalty-best.penalty, max(v.Delay, delay)
	}
	return v
}

// RolesMatter reports whether other roles for the same teams could change a verdict.
func (j *Judge) RolesMatter() bool {
	return j.roles != nil && (j.hooks != model.Hooks{} || j.ratings.weights != nil && j.Config.TeamGap.Limits())
}

// EachSeating puts each way to give the lineup's newcomers their roles into it, until visit returns false.
func (j *Judge) EachSeating(visit func() bool) {
	l, r := &j.Lineup, j.roles
	var free []int16
	var seat func(team, player int) bool
	seat = func(team, player int) bool {
		switch {
		case team == len(l.Sides):
			return visit()
		case r.seats[team] == nil || player == l.Sides[team].Players:
			return seat(team+1, 0)
		}
		p, open := &r.players[team][player], free[team*len(r.names):]
		for role := range uint8(len(r.names)) {
			if p.fixed && role != l.Roles[p.index] || !p.fixed && (open[role] <= 0 || p.misfit(role) > unasked) {
				continue
			}
			l.Roles[p.index] = role
			open[role]--
			more := seat(team, player+1)
			open[role]++
			if !more {
				return false
			}
		}
		return true
	}
	for _, seats := range r.seats[:len(l.Sides)] {
		free = append(free, make([]int16, len(r.names))...)
		copy(free[len(free)-len(r.names):], seats)
	}
	l.RolesGiven = true
	seat(0, 0)
	l.RolesGiven = false
}
