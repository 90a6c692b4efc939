package rule

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// Layout is a match's teams.
type Layout struct {
	Teams []Team
	// Seats counts those of all the teams, and LargestTeam those of the largest.
	Seats, LargestTeam int
}

// OneSplit reports whether the match has one team, or one seat a team, so that there is nothing to balance.
func (l *Layout) OneSplit() bool { return len(l.Teams) == 1 || l.LargestTeam == 1 }

func (l *Layout) smallestTeam() int {
	return slices.MinFunc(l.Teams, func(a, b Team) int { return a.Size - b.Size }).Size
}

// Team is one of them.
type Team struct {
	model.Shape
	// Item is the index of its shape in the config, and Nth its place among that shape's teams.
	Item, Nth int
	// Class is the index of the first team that no rule tells apart from this one.
	Class int
	// SameSize is the index of the first team of its size, and HasPeer says that there are several.
	SameSize int
	HasPeer  bool
}

// shapes lists the config's teams, with the defaults filled in.
func (c Config) shapes() []model.Shape {
	shapes := slices.Clone(c.Shapes)
	for _, size := range c.Teams {
		shapes = append(shapes, model.Shape{Size: size})
	}
	for i := range shapes {
		if shapes[i].Count == 0 {
			shapes[i].Count = 1
		}
		if shapes[i].Roles == nil {
			shapes[i].Roles = c.Roles
		}
	}
	return shapes
}

// Layout returns one shape for each team, in order. Each has a Count of 1, and the roles that apply to it.
func (c Config) Layout() (teams []model.Shape) {
	for _, shape := range c.shapes() {
		count := min(max(shape.Count, 0), model.MaxPlayers)
		shape.Count = 1
		teams = append(teams, slices.Repeat([]model.Shape{shape}, count)...)
	}
	return teams
}

func layOut(j *Judge) error {
	c := &j.Config
	switch {
	case len(c.Teams) > 0 && len(c.Shapes) > 0:
		return model.Errorf("teams", "give Teams or Shapes, not both")
	case len(c.Teams)+len(c.Shapes) == 0:
		return model.Errorf("teams", "is required: list each team's size, such as [5, 5]")
	}
	for item, shape := range c.shapes() {
		switch {
		case shape.Size < 1:
			return model.Errorf(j.teamKey(item, "size"), "a team needs at least 1 seat")
		case shape.Count < 1:
			return model.Errorf(j.teamKey(item, "count"), "must be at least 1")
		case max(shape.Size, shape.Count) > model.MaxPlayers || j.Seats+shape.Size*shape.Count > model.MaxPlayers:
			return model.Errorf("teams", "a match may have at most %d seats", model.MaxPlayers)
		}
		j.Seats, j.LargestTeam = j.Seats+shape.Size*shape.Count, max(j.LargestTeam, shape.Size)
		for nth := range shape.Count {
			j.Teams = append(j.Teams, Team{Shape: shape, Item: item, Nth: nth})
		}
	}
	for i := range j.Teams {
		team := &j.Teams[i]
		team.Class = slices.IndexFunc(j.Teams, func(other Team) bool { return j.alike(team, &other) })
		team.SameSize = slices.IndexFunc(j.Teams, func(other Team) bool { return other.Size == team.Size })
		if team.SameSize != i {
			team.HasPeer, j.Teams[team.SameSize].HasPeer = true, true
		}
	}
	return nil
}

// alike reports whether two teams can change places in any match.
func (j *Judge) alike(a, b *Team) bool {
	if a.Item == b.Item {
		return true
	}
	x, y := a.Shape, b.Shape
	x.Count, y.Count = 0, 0
	if j.hooks == (model.Hooks{}) { // only a script reads names
		x.Name, y.Name = "", ""
	}
	return len(x.MinCount) == 0 && reflect.DeepEqual(x, y)
}

// teamKey spells a key of a shape as the config does. A plain size has no keys.
func (j *Judge) teamKey(item int, key string) string {
	if len(j.Config.Shapes) == 0 {
		return "teams"
	}
	return fmt.Sprintf("teams[%d].%s", item, key)
}
