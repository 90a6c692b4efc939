package flexmatch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// statement is a compound rule's logic: a rule, or an operator and its operands.
type statement struct {
	rule     *rule
	operator string
	operands []*statement
}

var statementToken = regexp.MustCompile(`[(),]|[^(),\s](?:[^(),]*[^(),\s])?`)

// resolveStatements parses the compound rules, which may name rules that come later.
func (set *ruleSet) resolveStatements() error {
	for _, r := range set.rules {
		if r.kind != compound {
			continue
		}
		parser := statementParser{set, statementToken.FindAllString(r.statementText, -1)}
		parsed, err := parser.statement(0)
		if err == nil && len(parser.tokens) > 0 {
			err = fmt.Errorf("%q follows its end", parser.tokens[0])
		}
		if err == nil && parsed.reaches(r, map[*rule]bool{}) {
			err = errors.New("it depends on itself")
		}
		if err != nil {
			return fmt.Errorf("rule %q: statement: %w", r.name, err)
		}
		r.statement = parsed
	}
	return nil
}

type statementParser struct {
	set    *ruleSet
	tokens []string
}

func (p *statementParser) skip(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *statementParser) statement(depth int) (*statement, error) {
	if len(p.tokens) == 0 {
		return nil, errors.New("it ends too soon")
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("it nests over %d operators", maxNesting)
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	if !p.skip("(") {
		r, err := p.set.rule(word)
		return &statement{rule: r}, err
	}
	s := &statement{operator: strings.ToLower(word)}
	if err := oneOf("the operator", s.operator, "and", "or", "not", "xor"); err != nil {
		return nil, err
	}
	for more := true; more; more = p.skip(",") {
		operand, err := p.statement(depth + 1)
		if err != nil {
			return nil, err
		}
		s.operands = append(s.operands, operand)
	}
	if !p.skip(")") || s.operator == "not" && len(s.operands) > 1 {
		return nil, fmt.Errorf("%s lacks its \")\"", word)
	}
	return s, nil
}

// rules lists those that the statement names.
func (s *statement) rules() (named []*rule) {
	if s == nil {
		return nil
	}
	if s.rule != nil {
		return []*rule{s.rule}
	}
	for _, operand := range s.operands {
		named = append(named, operand.rules()...)
	}
	return named
}

func (s *statement) reaches(target *rule, seen map[*rule]bool) bool {
	return slices.ContainsFunc(s.rules(), func(r *rule) bool {
		isNew := !seen[r]
		seen[r] = true
		return r == target || isNew && r.statement.reaches(target, seen)
	})
}

// requirements lists what every match must meet. A rule that a compound names counts only there,
// unless nothing but "and" leads to it.
func (set *ruleSet) requirements() (all []*statement) {
	named, added := map[*rule]bool{}, map[*rule]bool{}
	for _, r := range set.rules {
		for _, operand := range r.statement.rules() {
			named[operand] = true
		}
	}
	var add func(*statement)
	add = func(s *statement) {
		switch {
		case s.operator == "and":
			for _, operand := range s.operands {
				add(operand)
			}
		case s.rule == nil:
			all = append(all, s)
		case added[s.rule] || s.rule.isSort():
		case s.rule.kind == compound:
			added[s.rule] = true
			add(s.rule.statement)
		default:
			added[s.rule] = true
			all = append(all, s)
		}
	}
	for _, r := range set.rules {
		if !named[r] {
			add(&statement{rule: r})
		}
	}
	return all
}
