package simulate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
)

// The ways in which players are grouped by what their join says. The rest go to the first attributes that hold text.
const (
	byRole = iota
	byRegion
	byTerms
	byFirstAttribute
	groupings = byFirstAttribute + 5
)

// groupIndexes holds a player's group in each grouping. Zero is the group of those who have no value.
type groupIndexes [groupings]uint8

// grouping numbers the values that it has seen.
type grouping struct {
	// attribute is set in an attribute's grouping, once it has been taken.
	attribute string
	labels    []string
}

// index puts all values past the limit into one last group.
func (g *grouping) index(label string) uint8 {
	if label == "" {
		return 0
	}
	if i := slices.Index(g.labels[1:], label); i >= 0 {
		return uint8(i + 1)
	}
	switch len(g.labels) {
	case math.MaxUint8:
		g.labels = append(g.labels, "all others")
	case math.MaxUint8 + 1:
	default:
		g.labels = append(g.labels, label)
	}
	return uint8(len(g.labels) - 1)
}

type groups [groupings]grouping

func newGroups() (g groups) {
	for i := range g {
		g[i].labels = []string{"none"}
	}
	g[byRole].labels[0] = "any"
	return g
}

func (g *groups) of(join *codec.Join, player *codec.Player) (indexes groupIndexes) {
	if len(player.Roles) > 0 {
		indexes[byRole] = g[byRole].index(player.Roles[0])
	}
	indexes[byRegion] = g[byRegion].index(nearestRegion(player.LatencyMS))
	indexes[byTerms] = g[byTerms].index(describeTerms(join))
	for i := byFirstAttribute; i < groupings; i++ {
		if g[i].attribute == "" {
			g[i].attribute = cmp.Or(g.newAttribute(join.Attributes), g.newAttribute(player.Attributes))
		}
		if g[i].attribute == "" {
			break
		}
		indexes[i] = g[i].index(cmp.Or(firstText(player.Attributes[g[i].attribute]), firstText(join.Attributes[g[i].attribute])))
	}
	return indexes
}

// newAttribute returns the first name, in alphabetical order, that holds text and has no grouping yet.
func (g *groups) newAttribute(attributes codec.Attributes) (first string) {
	for name, values := range attributes {
		taken := slices.ContainsFunc(g[:], func(other grouping) bool { return other.attribute == name })
		if !taken && firstText(values) != "" && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

func firstText(values []string) string {
	if len(values) == 0 {
		return ""
	}
	if _, isNumber := attribute.AsNumber(values[0]); isNumber {
		return ""
	}
	return values[0]
}

func nearestRegion(latencyMS map[string]float64) (nearest string) {
	least := math.Inf(1)
	for region, ms := range latencyMS {
		if ms < least || ms == least && region < nearest {
			nearest, least = region, ms
		}
	}
	return nearest
}

func describeTerms(join *codec.Join) string {
	var terms []string
	for _, requirement := range join.Require {
		terms = append(terms, "requires "+requirement.Attribute)
	}
	if join.NoFill() {
		terms = append(terms, "no-fill")
	}
	if len(join.Also) > 0 {
		terms = append(terms, "several queues")
	}
	slices.Sort(terms)
	return strings.Join(slices.Compact(terms), ", ")
}
