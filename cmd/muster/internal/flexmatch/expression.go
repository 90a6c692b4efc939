package flexmatch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// expression is a property expression: something of each player of some teams, and functions applied to that.
// Its result is a value, or lists of them nested to some depth.
type expression struct {
	teams     []int
	byTeam    bool      // it starts from a list for each team, as all but teams[one] do
	attribute attribute // has no name for players and players[playerId]
	functions []string  // innermost first
}

var (
	looksLikeExpression = regexp.MustCompile(`^[\w\s(]*\bteams?\s*\[`)
	functionCall        = regexp.MustCompile(`(?s)^(\w+)\s*\((.*)\)$`)
	playersOfTeams      = regexp.MustCompile(`^teams?\s*\[([^\]]*)\]\s*\.\s*players\s*(?:\[\s*(?i:playerId)\s*\]|\.\s*attributes\s*\[([^\]]+)\])?$`)
)

func (set *ruleSet) parseExpression(text string) (expression, error) {
	var functions []string
	text = strings.TrimSpace(text)
	for call := functionCall.FindStringSubmatch(text); call != nil; call = functionCall.FindStringSubmatch(text) {
		if len(functions) == maxNesting {
			return expression{}, fmt.Errorf("it nests over %d functions", maxNesting)
		}
		functions, text = append(functions, call[1]), strings.TrimSpace(call[2])
	}
	e, err := set.parsePlayers(text)
	if err != nil {
		return e, err
	}
	for _, function := range slices.Backward(functions) {
		if err := e.checkFunction(function); err != nil {
			return e, err
		}
		e = e.of(function)
	}
	return e, nil
}

func (set *ruleSet) parsePlayers(text string) (expression, error) {
	parts := playersOfTeams.FindStringSubmatch(text)
	if parts == nil {
		return expression{}, errors.New("expected functions around teams[...].players, then [playerId], .attributes[...] or nothing")
	}
	teams, err := set.selectTeams(parts[1])
	if err != nil {
		return expression{}, err
	}
	e := expression{teams: teams, byTeam: len(teams) > 1 || strings.Contains(parts[1], "*"), attribute: attribute{kind: textType}}
	if parts[2] != "" {
		e.attribute, err = set.attribute(strings.TrimSpace(parts[2]))
	}
	if e.attribute.kind == mapType {
		return e, fmt.Errorf("%s is a %s, which only a sort can read", e.attribute.name, mapType)
	}
	return e, err
}

func (e expression) checkFunction(function string) error {
	err := oneOf("the function", function, "min", "max", "avg", "median", "sum", "stddev", "count", "flatten", "set_intersection")
	switch {
	case err != nil:
		return err
	case e.depth() == 0:
		return fmt.Errorf("%s needs a list", function)
	case function == "set_intersection" && e.depth() < 2:
		return errors.New("set_intersection needs a list of lists")
	case isStatistic(function) && e.holdsText():
		return fmt.Errorf("%s needs numbers", function)
	default:
		return nil
	}
}

func isStatistic(function string) bool {
	return function != "count" && function != "flatten" && function != "set_intersection"
}

// of returns a function of the expression.
func (e expression) of(function string) expression {
	if function != "flatten" || e.depth() > 1 { // a plain list is flat already
		e.functions = append(slices.Clone(e.functions), function)
	}
	return e
}

// outermost takes the last function off, if it is one of those named.
func (e expression) outermost(functions ...string) (inner expression, function string) {
	if last := len(e.functions) - 1; last >= 0 && slices.Contains(functions, e.functions[last]) {
		e.functions, function = e.functions[:last], e.functions[last]
	}
	return e, function
}

// depth is 0 for one value, 1 for a list, and so on. Each function takes a level off.
func (e expression) depth() int {
	depth := 1 - len(e.functions)
	if e.byTeam {
		depth++
	}
	if e.attribute.kind == listType {
		depth++
	}
	return depth
}

func (e expression) holdsText() bool {
	return e.attribute.kind != numberType && !slices.Contains(e.functions, "count")
}

// subject is a measurement of a kind that the config has words for.
type subject struct {
	kind      subjectKind
	attribute attribute
	teams     []int
}

type subjectKind int

const (
	otherSubject  subjectKind = iota
	players                   // each player's value, in one list
	playersByTeam             // the same, in a list for each team
	teamMeans
	teamSizes
)

func (e expression) subject() subject {
	s := subject{attribute: e.attribute, teams: e.teams}
	functions := strings.Join(e.functions, " ")
	if !e.byTeam {
		functions = strings.TrimSpace("flatten " + functions)
	}
	switch {
	case functions == "":
		s.kind = playersByTeam
	case functions == "flatten":
		s.kind = players
	case functions == "avg", functions == "flatten avg" && len(e.teams) == 1:
		s.kind = teamMeans
	case e.attribute.kind == listType:
	case functions == "count", functions == "flatten count" && len(e.teams) == 1:
		s.kind, s.attribute = teamSizes, attribute{}
	}
	return s
}

// subjectOf joins measurements that differ only in their teams.
func subjectOf(measurements ...expression) subject {
	all := measurements[0].subject()
	for _, m := range measurements[1:] {
		next := m.subject()
		teams := union(all.teams, next.teams)
		if next.kind != all.kind || next.attribute.name != all.attribute.name || len(teams) < len(all.teams)+len(next.teams) {
			return subject{}
		}
		all.teams = teams
	}
	return all
}

func (s subject) equal(other subject) bool {
	return s.kind != otherSubject && s.kind == other.kind && s.attribute.name == other.attribute.name && slices.Equal(s.teams, other.teams)
}
