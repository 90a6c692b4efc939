package flexmatch

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// runtime has the functions that scripts are made of, a blank line apart. Each uses only those above it.
//
//go:embed runtime.lua
var runtime string

var (
	definedName = regexp.MustCompile(`(?m)^local function (\w+)`)
	// A name that is neither a field nor inside a string or a comment.
	usedName = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|--.*|\.\w+|\w+`)
)

// script returns the Lua for what the config does not ensure, or "" if there is no need.
func (p *plan) script() string {
	if len(p.scripted) == 0 && !p.scriptedSizes {
		return ""
	}
	var code strings.Builder
	code.WriteString("local rules = {}\n")
	for _, r := range p.scriptedRules() {
		code.WriteString("\n")
		if r.description != "" {
			fmt.Fprintf(&code, "-- %s\n", oneLine(r.description))
		}
		fmt.Fprintf(&code, "rules[%s] = function(teams, wait)\n  return %s\nend\n", quote(r.name), p.ruleCode(r))
	}

	wait := "oldest_wait(teams)"
	if p.byNewest() {
		wait = "newest_wait(teams)"
	}
	fmt.Fprintf(&code, "\nfunction allow(teams)\n  local wait = %s\n  return %s\nend\n",
		wait, conjunction(slices.Concat(p.sizeChecks(), mapped(p.scripted, statementCode))))
	code.WriteString(p.pairCode())
	return "local muster = require \"muster\"\n\n" + usedRuntime(code.String()) + code.String()
}

// scriptedRules lists the rules that the script must be able to ask, in the rule set's order.
func (p *plan) scriptedRules() []*rule {
	needed := map[*rule]bool{}
	for _, s := range p.scripted {
		s.reaches(nil, needed)
	}
	return slices.DeleteFunc(slices.Clone(p.rules), func(r *rule) bool { return !needed[r] })
}

func usedRuntime(code string) string {
	used, kept := map[string]bool{}, ""
	use := func(code string) {
		for _, name := range usedName.FindAllString(code, -1) {
			used[name] = true
		}
	}
	use(code)
	for _, function := range slices.Backward(strings.Split(strings.TrimSpace(runtime), "\n\n")) {
		if used[definedName.FindStringSubmatch(function)[1]] {
			use(function)
			kept = function + "\n\n" + kept
		}
	}
	return kept
}

// pairCode writes compatible, which says from what wait a match could hold two parties.
func (p *plan) pairCode() string {
	checks := slices.DeleteFunc(mapped(p.scripted, p.pairCheck), func(check string) bool { return check == "" })
	if len(checks) == 0 {
		return ""
	}
	var schedules []schedule
	for _, r := range p.scriptedRules() {
		if p.pairCheck(&statement{rule: r}) != "" {
			schedules = append(schedules, r.least, r.most, r.maxLatency, r.reference.number)
		}
	}
	seconds := mapped(waits(schedules...), func(wait time.Duration) string { return numberCode(wait.Seconds()) })
	return fmt.Sprintf(`
-- Two parties that break these would break them in any match. Saying so shortens the matcher's search.
local function may_meet(teams, wait)
  return %s
end

function compatible(a, b)
  for _, wait in ipairs({%s}) do
    if may_meet({a, b}, wait) then return wait end
  end
  return false
end
`, conjunction(checks), strings.Join(seconds, ", "))
}

// pairCheck returns what any part of a match must meet if the whole meets the statement, or "".
func (p *plan) pairCheck(s *statement) string {
	switch r := s.rule; {
	case r == nil:
	case r.kind == latency && r.relaxes() && !r.maxLatency.always(unlimited):
		return "share_a_region(teams[1], teams[2], " + r.aggregation + ", " + scheduleCode(r.maxLatency) + ")"
	case p.holdsForParts(r):
		return statementCode(s)
	}
	parts := mapped(s.operands, p.pairCheck)
	known := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	if len(known) > 0 && (s.operator == "and" || s.operator == "or" && len(known) == len(parts)) {
		return "(" + strings.Join(known, " "+s.operator+" ") + ")"
	}
	return ""
}

func (p *plan) sizeChecks() (checks []string) {
	if p.scriptedSizes {
		for i, t := range p.teams {
			checks = append(checks, fmt.Sprintf("between(muster.size(teams[%d]), %s, %s)", i+1, scheduleCode(t.minPlayers), scheduleCode(t.maxPlayers)))
		}
	}
	return checks
}

func statementCode(s *statement) string {
	operands := mapped(s.operands, statementCode)
	switch s.operator {
	case "":
		return "rules[" + quote(s.rule.name) + "](teams, wait)"
	case "not":
		return "not " + operands[0]
	case "xor":
		return "xor(" + strings.Join(operands, ", ") + ")"
	default:
		return "(" + strings.Join(operands, " "+s.operator+" ") + ")"
	}
}

func (p *plan) ruleCode(r *rule) string {
	bounds := scheduleCode(r.least) + ", " + scheduleCode(r.most)
	switch {
	case r.isSort():
		return "true"
	case r.kind == compound:
		return statementCode(r.statement)
	case r.kind == latency:
		return r.latencyCode()
	case r.kind == distance:
		return call("distance", p.itemsCode(r, r.measurements...), p.referenceCode(r), bounds)
	case r.kind == collection && r.operation == intersection:
		return p.forEachGroup(r, 2, func(collections string) string { return call(intersection, collections, bounds) })
	case r.kind == collection:
		return p.forEachGroup(r, 2, func(collections string) string { return call(r.operation, collections, p.referenceCode(r), bounds) })
	case r.reference.isGiven():
		operator := strings.NewReplacer("!=", "~=", "<=", "<=", ">=", ">=", "=", "==").Replace(r.operation)
		return call("every_pair", p.itemsCode(r, r.measurements...), p.referenceCode(r), "function(a, b) return a "+operator+" b end")
	case r.operation == "=":
		return p.forEachGroup(r, 1, func(items string) string { return "all_equal(" + items + ")" })
	default:
		return p.forEachGroup(r, 1, func(items string) string { return "all_different(" + items + ")" })
	}
}

func (r *rule) latencyCode() string {
	latencies := "latencies(teams, " + r.aggregation + ")"
	var checks []string
	if !r.maxLatency.always(unlimited) {
		checks = append(checks, "max("+latencies+") <= "+scheduleCode(r.maxLatency))
	}
	if !r.most.always(unlimited) {
		reference := r.distanceReference + "(" + latencies + ")"
		if r.reference.number != nil {
			reference = scheduleCode(r.reference.number)
		}
		checks = append(checks, call("distance", latencies, "{"+reference+"}", "0, "+scheduleCode(r.most)))
	}
	return conjunction(checks)
}

// forEachGroup tests the measurements as one list of the given depth. One that has such a list
// for each team is tested team by team.
func (p *plan) forEachGroup(r *rule, depth int, test func(list string) string) string {
	var checks, pooled []string
	for _, m := range r.measurements {
		switch code := p.expressionCode(r, m); {
		case m.depth() > depth:
			checks = append(checks, "all("+code+", function(group) return "+test("group")+" end)")
		case m.depth() == depth:
			pooled = append(pooled, code)
		case r.operation == contains, m.subject().kind == players: // each value is a player's collection
			pooled = append(pooled, "singletons("+code+")")
		default:
			pooled = append(pooled, "{"+code+"}")
		}
	}
	if len(pooled) > 0 {
		checks = append(checks, test(concatenation(pooled)))
	}
	return conjunction(checks)
}

func (p *plan) referenceCode(r *rule) string {
	switch {
	case r.reference.expression != nil:
		return p.itemsCode(r, *r.reference.expression)
	case r.reference.number != nil:
		return "{" + scheduleCode(r.reference.number) + "}"
	default:
		return "{" + strings.Join(mapped(r.reference.values, valueCode), ", ") + "}"
	}
}

// itemsCode lists all the values of the expressions, however they nest.
func (p *plan) itemsCode(r *rule, expressions ...expression) string {
	return concatenation(mapped(expressions, func(e expression) string {
		if e.depth() == 0 {
			return "{" + p.expressionCode(r, e) + "}"
		}
		return p.expressionCode(r, e.of("flatten").of("flatten"))
	}))
}

func (p *plan) expressionCode(r *rule, e expression) string {
	if len(e.functions) == 0 {
		return p.playersCode(r, e)
	}
	inner, function := e.outermost(e.functions...)
	code := p.expressionCode(r, inner)
	// A function of deeper lists than it takes is applied to each. Only flatten takes the outer level.
	surplus := inner.depth() - 1
	switch function {
	case "flatten":
		surplus = 0
	case "set_intersection":
		surplus--
	}
	switch surplus {
	case 0:
		return function + "(" + code + ")"
	case 1:
		return "map(" + code + ", " + function + ")"
	default:
		return "map(" + code + ", function(list) return map(list, " + function + ") end)"
	}
}

func (p *plan) playersCode(r *rule, e expression) string {
	teams := "teams"
	if len(e.teams) < len(p.teams) {
		teams = "{" + strings.Join(mapped(e.teams, func(i int) string { return fmt.Sprintf("teams[%d]", i+1) }), ", ") + "}"
	}
	var code string
	switch name := quote(e.attribute.name); {
	case e.attribute.name == "":
		code = "player_ids(" + teams + ")"
	case e.attribute.kind == listType && r.aggregation == "intersection":
		code = "player_lists(" + teams + ", " + name + ", set_intersection)"
	case e.attribute.kind == listType:
		code = "player_lists(" + teams + ", " + name + ", set_union)"
	case e.attribute.kind == numberType && r.kind != collection && (r.operation != "!=" || r.reference.isGiven()):
		code = "player_values(" + teams + ", " + name + ", " + r.aggregation + ")"
	default: // text has no mean, and a party's players could never differ if they all had its value
		code = "player_values(" + teams + ", " + name + ")"
	}
	if !e.byTeam {
		return "flatten(" + code + ")"
	}
	return code
}

func scheduleCode(s schedule) string {
	code := numberCode(s[0].value)
	if s.isFlat() {
		return code
	}
	for _, step := range s[1:] {
		code += ", " + numberCode(step.wait.Seconds()) + ", " + numberCode(step.value)
	}
	return "expanded(wait, " + code + ")"
}

func valueCode(v value) string {
	if v.isNumber {
		return numberCode(v.number)
	}
	return quote(v.text)
}

func numberCode(x float64) string {
	if math.IsInf(x, 1) {
		return "math.huge"
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// quote returns a Lua string.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c == 0x7f:
			quoted = fmt.Appendf(quoted, `\%03d`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

func call(function string, arguments ...string) string {
	return function + "(\n    " + strings.Join(arguments, ",\n    ") + ")"
}

func conjunction(checks []string) string { return strings.Join(checks, "\n    and ") }

func concatenation(lists []string) string {
	if len(lists) == 1 {
		return lists[0]
	}
	return "flatten({" + strings.Join(lists, ", ") + "})"
}

func mapped[T any](items []T, code func(T) string) []string {
	results := make([]string, len(items))
	for i, item := range items {
		results[i] = code(item)
	}
	return results
}
