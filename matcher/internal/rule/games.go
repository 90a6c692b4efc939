package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// AdmitGame readies a running game for fills, or returns a [*model.FieldError].
// The members' waits are taken to be as of a time. It keeps the game's slices and maps, but not its teams.
func (j *Judge) AdmitGame(g model.Game, opened, at time.Duration) (*model.RunningGame, error) {
	if err := j.checkGame(&g); err != nil {
		return nil, err
	}
	game := &model.RunningGame{Game: g, Opened: opened, WaitsAt: at, Barred: model.Condition{Attribute: "id", NotIn: slices.Clone(g.Avoid)}}
	game.Teams = slices.Clone(g.Teams)
	for team := range game.Teams {
		members := slices.Clone(g.Teams[team])
		slices.SortStableFunc(members, func(a, b model.Member) int { return cmp.Compare(a.Ticket, b.Ticket) })
		game.Teams[team] = members
		for len(members) > 0 {
			n := 1
			for n < min(len(members), model.MaxPlayers) && members[0].Ticket != "" && members[n].Ticket == members[0].Ticket {
				n++
			}
			if err := j.addParty(game, team, members[:n]); err != nil {
				return nil, err
			}
			members = members[n:]
		}
	}
	game.Barred = game.Barred.Sorted()
	return game, nil
}

func (j *Judge) checkGame(g *model.Game) error {
	switch {
	case g.ID == "":
		return model.Errorf("game", "needs an id")
	case len(g.Teams) != len(j.Teams):
		return model.Errorf("teams", "lists %d teams, but this queue's matches have %d", len(g.Teams), len(j.Teams))
	}
	seen := map[string]bool{}
	for team := range g.Teams {
		for i, member := range g.Teams[team] {
			rating, rated := j.memberRating(&member, g.Attributes)
			switch {
			case member.ID == "":
				return model.Errorf(memberKey(team, i, "id"), "is required")
			case seen[member.ID]:
				return model.Errorf(memberKey(team, i, "id"), "%q is in the game twice", member.ID)
			case checkRating(i, "rating", rating) != nil:
				return model.Errorf(memberKey(team, i, "rating"), "must be a number from %g to %g", -model.MaxRating, model.MaxRating)
			case !rated && j.ratingGap.needed:
				return model.Errorf(memberKey(team, i, j.ratingKey()), "is missing, and this queue's rules need it")
			}
			seen[member.ID] = true
		}
	}
	for _, r := range j.rules {
		if checker, ok := r.(gameChecker); ok {
			if err := checker.checkGame(g); err != nil {
				return err
			}
		}
	}
	return nil
}

// memberRating is [Judge.RatingOf], except that a seated player's rating stands if they lack the attribute.
func (j *Judge) memberRating(member *model.Member, game map[string][]string) (float64, bool) {
	if _, own := member.Attributes[j.Config.RatingFrom]; !own && !member.NoRating {
		return member.Rating, true
	}
	return j.RatingOf(&member.Player, game)
}

func memberKey(team, member int, key string) string {
	return fmt.Sprintf("teams[%d].%s", team, playerKey(member, key))
}

// addParty adds members of one ticket to a game's roster.
func (j *Judge) addParty(g *model.RunningGame, team int, members []model.Member) error {
	first := &members[0]
	t := model.Ticket{ID: first.Ticket, Attributes: g.Attributes, Require: first.Require, NoFill: first.NoFill}
	party := model.RosterParty{Team: team}
	for i := range members {
		player := members[i].Player
		if rating, rated := j.memberRating(&members[i], g.Attributes); rated {
			player = j.WithRating(player, rating)
		}
		t.Players, party.Roles = append(t.Players, player), append(party.Roles, j.roles.index(members[i].Role))
		g.Barred.NotIn = append(g.Barred.NotIn, player.ID)
	}
	var err error
	party.Entry, err = j.newEntry(&t, model.Place{Joined: g.WaitsAt - first.Wait})
	if err != nil {
		return err
	}
	for _, r := range j.rules {
		// These players are in the game whatever the rules say. A rule passes over those of whom it has no fact.
		_ = r.Admit(party.Entry)
	}
	g.Parties = append(g.Parties, party)
	return nil
}

// AddToGame puts the newcomers of the finished lineup on its game's roster.
func (j *Judge) AddToGame() {
	l := &j.Lineup
	g := l.Game
	for _, pick := range l.Picks[l.Roster:] {
		e := pick.Entry
		party := model.RosterParty{Entry: e, Team: pick.Team, Roles: slices.Repeat([]uint8{model.NoRole}, e.Size())}
		if j.roles != nil {
			copy(party.Roles, l.Roles[pick.First:])
		}
		t := e.Ticket()
		for i, player := range t.Players {
			if rating, rated := j.RatingOf(&player, t.Attributes); rated {
				player = j.WithRating(player, rating)
			}
			member := model.Member{Player: player, Role: j.RoleName(party.Roles[i]), Ticket: e.ID, Require: t.Require, NoFill: t.NoFill}
			member.Attributes, member.Wait = merged(player.Attributes, t.Attributes), g.WaitsAt-e.Place.Joined
			g.Teams[pick.Team], g.Barred.NotIn = append(g.Teams[pick.Team], member), append(g.Barred.NotIn, player.ID)
		}
		g.Parties, g.Avoid = append(g.Parties, party), append(slices.Clip(g.Avoid), t.Avoid...)
	}
	g.Barred = g.Barred.Sorted()
}
