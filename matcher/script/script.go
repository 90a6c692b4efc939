// Package script runs a queue's own rules, written in Lua 5.1, as a [matcher.Script].
//
// A script has no file, OS, network, clock or random numbers, and its work and memory are
// limited by counting, so the same calls always give the same answers.
package script

import (
	"fmt"
	"math"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script/internal/lua"
)

// Script is a loaded Lua file. It belongs to one queue and is not safe for concurrent use.
type Script struct {
	path    string
	chunk   lua.Chunk
	helpers lua.Builtins

	running *instance
	budget  budget
	shown   []*groupView // the groups of the call under way
	steps   int

	failures     uint64
	firstFailure error
}

var (
	_ matcher.MatchScript   = (*Script)(nil)
	_ matcher.PairScript    = (*Script)(nil)
	_ matcher.MeteredScript = (*Script)(nil)
)

var relationNames = [...]lua.Value{
	matcher.Teammates: lua.String("teammates"),
	matcher.AsTeam:    lua.String("team"),
	matcher.Opponents: lua.String("opponents"),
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
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, inFile(path, err)
	}
	chunk, err := lua.Compile(path, text)
	if err != nil {
		return nil, err
	}
	s := &Script{path: path, chunk: chunk, helpers: newHelpers(rules), budget: budget{reserve: fullReserve}}
	s.running, err = newInstance(path, chunk, s.helpers)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Defines reports which of match, allow, compatible, score and elo the file defines. Call only those.
func (s *Script) Defines() matcher.Hooks {
	hooks := &s.running.hooks
	return matcher.Hooks{
		Allows: hooks[matchHook] != nil, AllowsMatch: hooks[allowHook] != nil, Compatible: hooks[compatibleHook] != nil,
		Score: hooks[scoreHook] != nil, WinChance: hooks[eloHook] != nil,
	}
}

// Allows calls match(a, b, relation).
func (s *Script) Allows(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
	return s.ask(matchHook, func(state *lua.State, f lua.Value) lua.Value {
		return state.Call(f, s.show(a), s.show(b), relationNames[relation])
	})
}

// AllowsMatch calls allow(teams).
func (s *Script) AllowsMatch(teams []matcher.Group) (bool, error) {
	return s.ask(allowHook, func(state *lua.State, f lua.Value) lua.Value {
		list := make([]lua.Value, len(teams))
		for i := range teams {
			list[i] = s.show(&teams[i])
		}
		return state.Call(f, state.NewList(list).Value())
	})
}

// Compatible calls compatible(a, b).
func (s *Script) Compatible(a, b *matcher.Group) (time.Duration, error) {
	const never = time.Duration(math.MaxInt64)
	result, err := s.call(compatibleHook, func(state *lua.State, f lua.Value) lua.Value { return state.Call(f, s.show(a), s.show(b)) })
	switch seconds, isNumber := result.AsNumber(); {
	case err != nil:
		return never, err
	case result == lua.Bool(false), isNumber && seconds >= never.Seconds():
		return never, nil
	case result == lua.Bool(true):
		return 0, nil
	case isNumber && !math.IsNaN(seconds):
		return time.Duration(math.Round(max(0, seconds) * float64(time.Second))), nil
	default:
		return never, s.wrongResult(compatibleHook, result, "true, false or a number of seconds")
	}
}

// Score calls score(team).
func (s *Script) Score(team *matcher.Group) (float64, error) {
	result, err := s.call(scoreHook, func(state *lua.State, f lua.Value) lua.Value { return state.Call(f, s.show(team)) })
	if err != nil {
		return 0, err
	}
	rating, ok := result.AsNumber()
	if !ok || math.IsNaN(rating) || math.IsInf(rating, 0) {
		return 0, s.wrongResult(scoreHook, result, "a finite number")
	}
	return rating, nil
}

// WinChance calls elo(a, b).
func (s *Script) WinChance(a, b *matcher.Group) (float64, error) {
	result, err := s.call(eloHook, func(state *lua.State, f lua.Value) lua.Value { return state.Call(f, s.show(a), s.show(b)) })
	if err != nil {
		return 0, err
	}
	if chance, ok := result.AsNumber(); ok && chance >= 0 && chance <= 1 {
		return chance, nil
	}
	return 0, s.wrongResult(eloHook, result, "a number from 0 to 1")
}

// Steps returns the work of all calls so far, in steps of about 10 ns.
func (s *Script) Steps() int { return s.steps }

// Failures returns how many calls have failed since the script was loaded, and the first one's error.
// A call after which the script had to start afresh, for the memory that it kept, counts too.
func (s *Script) Failures() (count uint64, first error) {
	return s.failures, s.firstFailure
}

// invocation calls a hook with its arguments. Making those counts against the call's steps.
type invocation func(state *lua.State, function lua.Value) lua.Value

func (s *Script) ask(h hook, invoke invocation) (bool, error) {
	result, err := s.call(h, invoke)
	if err != nil {
		return false, err
	}
	allowed, ok := result.AsBool()
	if !ok {
		return false, s.wrongResult(h, result, "true or false")
	}
	return allowed, nil
}

func (s *Script) call(h hook, invoke invocation) (lua.Value, error) {
	state, function := s.running.state, s.running.hooks[h]
	if function == nil {
		return lua.Nil, s.fail(fmt.Errorf("does not define %s", hookNames[h]))
	}
	before := state.Steps()
	result, err := state.Run(s.budget.grant(), func() lua.Value { return invoke(state, function.Value()) })
	s.budget.record(state.Steps()-before, err == nil, err != nil && state.OutOfSteps())
	s.hideGroups()
	if err != nil {
		err = s.fail(err)
	}
	if s.running.keepsTooMuch() {
		s.restart()
	}
	s.steps += state.Steps() - before
	return result, err
}

// restart drops all that the script has kept. A cache then fills again, and matching goes on.
func (s *Script) restart() {
	_ = s.fail(fmt.Errorf("has kept over %d MiB from its calls, and starts afresh: does a table grow on every call?", maxKeptBytes>>20))
	if fresh, err := newInstance(s.path, s.chunk, s.helpers); err == nil { // the top level runs as it did at first
		s.running = fresh
		s.steps += fresh.state.Steps()
	}
}

func (s *Script) wrongResult(h hook, result lua.Value, want string) error {
	const steps = 100
	s.steps += steps
	return s.fail(fmt.Errorf("%s:%d: %s returned %s, and must return %s",
		s.path, s.running.hooks[h].Line(), hookNames[h], result.Describe(), want))
}

func (s *Script) fail(err error) error {
	err = inFile(s.path, err)
	s.failures++
	if s.failures == 1 {
		s.firstFailure = err
	}
	return err
}
