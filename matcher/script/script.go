// Package script runs a queue's own rules, written in Lua 5.1, as a [matcher.Script].
//
// A script has no file, OS, network, clock or random numbers, and each call has a budget
// counted in steps, so the same calls always give the same answers. These guard against an
// operator's mistakes. They are no sandbox for a stranger's code.
package script

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/muster/muster/matcher"
)

// Script is a loaded Lua file. It belongs to one queue and is not safe for concurrent use.
type Script struct {
	path              string
	state             *lua.LState
	budget            *budget
	a, b              *groupView
	match, score, elo hook

	failures     uint64
	firstFailure error
}

// hook is one of the functions that a script may define.
type hook struct {
	name     string
	function *lua.LFunction
}

var relationNames = [...]lua.LValue{
	matcher.Teammates: lua.LString("teammates"),
	matcher.AsTeam:    lua.LString("team"),
	matcher.Opponents: lua.LString("opponents"),
}

// Load compiles the file and runs its top level. The helpers that a script gets from
// require "muster" take their roles and weights from rules. An error gives the file and,
// where one is at fault, the line.
func Load(path string, rules matcher.Rules) (*Script, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, source, rules)
}

// Parse is [Load] for a script in memory. Its path is only for errors.
func Parse(path string, source []byte, rules matcher.Rules) (*Script, error) {
	chunk, err := compile(path, source)
	if err != nil {
		return nil, err
	}
	s := &Script{path: path, budget: newBudget()}
	s.state = newState(s.budget, newHelpers(rules))
	s.a, s.b = newGroupView(s.state), newGroupView(s.state)

	s.state.Push(s.state.NewFunctionFromProto(chunk))
	if err := s.state.PCall(0, 0, nil); err != nil {
		return nil, s.describe(err)
	}
	if err := s.findHooks(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Script) findHooks() error {
	s.match.name, s.score.name, s.elo.name = "match", "score", "elo"
	for _, h := range []*hook{&s.match, &s.score, &s.elo} {
		switch value := s.state.G.Global.RawGetString(h.name).(type) {
		case *lua.LNilType:
		case *lua.LFunction:
			h.function = value
		default:
			return fmt.Errorf("%s: %s is a %s, and must be a function", s.path, h.name, value.Type())
		}
	}
	// This also keeps a file that an editor has only just emptied from lifting every rule.
	if s.Defines() == (matcher.Hooks{}) {
		return fmt.Errorf("%s: defines none of the global functions match, score and elo", s.path)
	}
	return nil
}

// Defines reports which of match, score and elo the file defines. Call only those.
func (s *Script) Defines() matcher.Hooks {
	return matcher.Hooks{Allows: s.match.function != nil, Score: s.score.function != nil, WinChance: s.elo.function != nil}
}

// Allows calls match(a, b, relation).
func (s *Script) Allows(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
	result, err := s.call(s.match, s.a.show(a), s.b.show(b), relationNames[relation])
	if err != nil {
		return false, err
	}
	allowed, ok := result.(lua.LBool)
	if !ok {
		return false, s.wrongResult(s.match, result, "true or false")
	}
	return bool(allowed), nil
}

// Score calls score(team).
func (s *Script) Score(team *matcher.Group) (float64, error) {
	result, err := s.call(s.score, s.a.show(team))
	if err != nil {
		return 0, err
	}
	rating, ok := result.(lua.LNumber)
	if !ok || math.IsNaN(float64(rating)) || math.IsInf(float64(rating), 0) {
		return 0, s.wrongResult(s.score, result, "a finite number")
	}
	return float64(rating), nil
}

// WinChance calls elo(a, b).
func (s *Script) WinChance(a, b *matcher.Group) (float64, error) {
	result, err := s.call(s.elo, s.a.show(a), s.b.show(b))
	if err != nil {
		return 0, err
	}
	if chance, ok := result.(lua.LNumber); ok && chance >= 0 && chance <= 1 {
		return float64(chance), nil
	}
	return 0, s.wrongResult(s.elo, result, "a number from 0 to 1")
}

// Failures returns how many calls have failed since the script was loaded, and the first one's error.
func (s *Script) Failures() (count uint64, first error) {
	return s.failures, s.firstFailure
}

func (s *Script) call(h hook, arguments ...lua.LValue) (lua.LValue, error) {
	if h.function == nil {
		return nil, s.fail(fmt.Errorf("%s: does not define %s", s.path, h.name))
	}
	s.state.Push(h.function)
	for _, argument := range arguments {
		s.state.Push(argument)
	}
	s.budget.open()
	err := s.state.PCall(len(arguments), 1, nil)
	s.budget.settle(err == nil)
	s.a.hide()
	s.b.hide()
	if err != nil {
		return nil, s.fail(s.describe(err))
	}
	result := s.state.Get(-1)
	s.state.Pop(1)
	if s.budget.spent() { // a pcall in tail position has swallowed the error
		return nil, s.fail(fmt.Errorf("%s: %s %w", s.place(h), h.name, errOutOfSteps))
	}
	return result, nil
}

func (s *Script) wrongResult(h hook, result lua.LValue, want string) error {
	return s.fail(fmt.Errorf("%s: %s returned %s, and must return %s", s.place(h), h.name, describeValue(result), want))
}

func (s *Script) fail(err error) error {
	if s.failures++; s.failures == 1 {
		s.firstFailure = err
	}
	return err
}

func (s *Script) place(h hook) string {
	if h.function.IsG {
		return s.path
	}
	return fmt.Sprintf("%s:%d", s.path, h.function.Proto.LineDefined)
}

// describe turns a Lua error into one line that starts with the file.
func (s *Script) describe(err error) error {
	var raised *lua.ApiError
	if !errors.As(err, &raised) {
		return err
	}
	message, ok := raised.Object.(lua.LString)
	switch {
	case !ok:
		return fmt.Errorf("%s: raised %s as an error", s.path, describeValue(raised.Object))
	case strings.HasPrefix(string(message), s.path):
		return errors.New(string(message))
	default:
		return fmt.Errorf("%s: %s", s.path, strings.TrimSpace(string(message)))
	}
}

func describeValue(value lua.LValue) string {
	switch value.(type) {
	case *lua.LNilType, lua.LBool, lua.LNumber:
		return value.String()
	default:
		return "a " + value.Type().String()
	}
}
