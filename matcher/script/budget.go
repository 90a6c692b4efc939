package script

import (
	"context"
	"errors"

	lua "github.com/yuin/gopher-lua"
)

// A step is one Lua instruction, or about as much work inside a library function.
const (
	loadSteps = 1_000_000
	callSteps = 200_000

	// Calls that run out of steps draw on a reserve, which every call refills a little. While it
	// is low, a call gets only twice what the longest good call took. Good calls thus go on
	// working, and a script whose every call loops costs hundreds of steps a call, not callSteps.
	fullReserve   = 3 * callSteps
	refillPerCall = 50
	fewestSteps   = 500
)

var errOutOfSteps = errors.New("ran out of steps: is there an endless loop?")

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// budget counts steps. It is a context because gopher-lua calls Done once an instruction.
type budget struct {
	context.Context
	granted, left int
	reserve       int
	longestGood   int
}

func newBudget() *budget {
	return &budget{Context: context.Background(), left: loadSteps, reserve: fullReserve}
}

// Done stays closed once the steps are spent, so a script cannot catch the error and carry on.
func (b *budget) Done() <-chan struct{} {
	if b.left--; b.spent() {
		return closed
	}
	return nil
}

func (b *budget) Err() error {
	if b.spent() {
		return errOutOfSteps
	}
	return nil
}

func (b *budget) spent() bool { return b.left < 0 }

func (b *budget) open() {
	b.granted = callSteps
	if b.reserve < callSteps {
		b.granted = min(callSteps, max(fewestSteps, 2*b.longestGood))
	}
	b.left = b.granted
}

func (b *budget) settle(succeeded bool) {
	b.reserve = min(fullReserve, b.reserve+refillPerCall)
	switch {
	case b.spent() && b.reserve >= callSteps && b.granted == callSteps:
		b.reserve -= callSteps
	case succeeded && !b.spent():
		b.longestGood = max(b.longestGood, b.granted-b.left)
	}
}

// charge spends steps on work that the interpreter does not see, and stops the script if they run out.
func (b *budget) charge(state *lua.LState, steps float64) {
	if steps > float64(b.left) {
		b.left = -1
		state.RaiseError("%v", errOutOfSteps)
	}
	b.left -= int(max(steps, 0))
}
