package config

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/matcher"
)

// teams reads plain sizes into Teams, and a list with any map in it into Shapes.
func teams(r *matcher.Rules) func(value) error {
	const wanted = "a list of teams, such as [5, 5] or [{size: 3, count: 20}]"
	return func(v value) error {
		if slices.ContainsFunc(v.node.Content, func(item *yaml.Node) bool { return resolve(item).Kind == yaml.MappingNode }) {
			return into(&r.Shapes, listOf(wanted, shape))(v)
		}
		return into(&r.Teams, listOf(wanted, count))(v)
	}
}

func shapeKeys(s *matcher.Shape) keys {
	return keys{
		"name":      into(&s.Name, name),
		"size":      into(&s.Size, count),
		"count":     into(&s.Count, count),
		"min_size":  into(&s.MinSize, steps),
		"min_count": into(&s.MinCount, steps),
		"roles":     into(&s.Roles, roles),
		"require":   into(&s.Require, listOf("a list of conditions, such as [{attribute: side, in: [killer]}]", condition)),
	}
}

func shape(v value) (s matcher.Shape, err error) {
	if v.node.Kind == yaml.MappingNode {
		_, err = shapeKeys(&s).read(v, "size")
	} else {
		s.Size, err = count(v)
	}
	return s, err
}

func roles(v value) ([]string, error) {
	return listOf("a list of a team's seats, such as [tank, dps, dps]", name)(v)
}
