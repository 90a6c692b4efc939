package script

import (
	"errors"
	"fmt"
	"strings"

	"github.com/muster/muster/matcher/script/internal/lua"
)

const (
	// maxKeptBytes is what calls may add, in all, to the memory that the top level has left in use.
	maxKeptBytes = 16 << 20
	// Measuring memory visits all of it, so it waits until at least this much has been allocated.
	measureAfterBytes = maxKeptBytes / 4
)

// hook is one of the functions that a script may define.
type hook int

const (
	matchHook hook = iota
	allowHook
	compatibleHook
	scoreHook
	eloHook
)

var hookNames = [...]string{matchHook: "match", allowHook: "allow", compatibleHook: "compatible", scoreHook: "score", eloHook: "elo"}

// instance is a script whose top level has run: its globals, and the hooks among them.
type instance struct {
	state *lua.State
	hooks [len(hookNames)]*lua.Function
	// The bytes in use after the top level, and when last measured.
	startBytes, measuredBytes int
}

func newInstance(path string, chunk lua.Chunk, helpers lua.Builtins) (*instance, error) {
	state := lua.NewState(path)
	defineRequire(state, helpers)
	_, err := state.Run(loadSteps, func() lua.Value { return state.Call(chunk.Function()) })
	if err != nil {
		return nil, inFile(path, err)
	}
	in := &instance{state: state}
	if err := in.findHooks(); err != nil {
		return nil, inFile(path, err)
	}
	in.startBytes = state.Measure()
	in.measuredBytes = in.startBytes
	return in, nil
}

func defineRequire(state *lua.State, helpers lua.Builtins) {
	module := state.NewTable()
	state.Define(module, helpers)
	state.Keep(module.Value())
	state.Define(state.Globals(), lua.Builtins{"require": func(a lua.Args) lua.Value {
		if name := a.Text(1); name != "muster" {
			a.Raise(`module %q is not available: a script can require only "muster"`, name)
		}
		return module.Value()
	}})
}

func (in *instance) findHooks() error {
	found := false
	for h, name := range hookNames {
		value, _ := in.state.Run(callSteps, func() lua.Value { return in.state.Field(in.state.Globals(), name) })
		function, isFunction := value.AsFunction()
		if !isFunction && !value.IsNil() {
			return fmt.Errorf("%s is a %s, and must be a function", name, value.Type())
		}
		in.hooks[h], found = function, found || isFunction
		in.state.Keep(value)
	}
	// This also keeps a file that an editor has only just emptied from lifting every rule.
	if !found {
		return errors.New("defines none of the global functions match, allow, compatible, score and elo")
	}
	return nil
}

// keepsTooMuch reports whether calls have left more than maxKeptBytes in use.
func (in *instance) keepsTooMuch() bool {
	ceiling := in.startBytes + maxKeptBytes
	if in.state.Allocated() < max(measureAfterBytes, ceiling-in.measuredBytes) {
		return false
	}
	in.measuredBytes = in.state.Measure()
	return in.measuredBytes > ceiling
}

// inFile makes an error start with the file, as those with a line already do.
func inFile(path string, err error) error {
	if strings.HasPrefix(err.Error(), path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
