// Package lua runs Lua 5.1, and counts the work and memory that it takes.
//
// gopher-lua's parser reads the source, and [Compile] turns each node of its syntax tree into a Go
// closure. gopher-lua's own compiler and runtime are not used: they give other answers than Lua 5.1 for
// ordinary code, such as a, b = b, a, and can bound neither a table's memory nor a pattern's time.
//
// Locals, arguments and results live on one stack of values. A Lua error is a Go panic, which
// [State.Run] and pcall recover. Work is counted in steps of about 10 ns, so a limit on it is met at the
// same place in every run. The tests compare the package's answers with those of the lua5.1 program.
package lua

import (
	"fmt"
	"slices"
)

// MaxDepth is how deeply calls may nest.
const MaxDepth = 200

// What work costs, in steps. A statement or an operator costs one.
const (
	callSteps  = 3
	errorSteps = 200
	// convertSteps is for turning a number into text, or back.
	convertSteps = 16
	// allocatedPerStep also bounds the memory that one run can take.
	allocatedPerStep = 16
	// scannedPerStep is for hashing, comparing and searching strings.
	scannedPerStep = 64
)

// State holds one program's globals, and runs its functions. It is not safe for concurrent use.
type State struct {
	globals    *Table
	stringMeta *Table
	// The iterators of pairs and ipairs, which a for loop runs without calling them.
	next, nextItem *Function

	source string // the file's name, for errors
	line   int    // the line being run; 0 in a function that a builtin has called, until it runs a line
	stack  []Value
	frame
	callLines []int // the line of each call under way

	// A return statement leaves its values on the stack from resultsAt up. A tail call leaves its
	// arguments there.
	resultsAt int
	tailCall  callee

	steps, limit int
	allocated    int
	roots        []Value
	lastID, mark uint32
}

// frame is where the running Lua function finds its variables.
type frame struct {
	base     int // the stack index of its first local
	varargs  int // how many values before base are its "..."
	upvalues []*cell
}

// callee is a value to call, and how the source names it.
type callee struct {
	value Value
	name  string
}

// Error is a value that a program has raised.
type Error struct{ Value Value }

func (e *Error) Error() string {
	if message, ok := e.Value.AsString(); ok {
		return message
	}
	return "raised " + e.Value.Describe() + " as an error"
}

// NewState returns a state with the basic functions and the math, string and table libraries.
// Errors start with the source's name.
func NewState(source string) *State {
	s := &State{source: source, limit: 1 << 20}
	s.globals = s.NewTable()
	s.openBase()
	s.openMath()
	s.openString()
	s.openTable()
	return s
}

// Globals returns the table of global variables.
func (s *State) Globals() *Table { return s.globals }

// Steps returns the work done so far.
func (s *State) Steps() int { return s.steps }

// OutOfSteps reports whether the latest [State.Run] met its limit.
func (s *State) OutOfSteps() bool { return s.steps > s.limit }

// Run returns what body returns, or the error that it raises. Body may take that many steps.
// Methods that can raise an error, which includes all that allocate, are for use inside it.
func (s *State) Run(steps int, body func() Value) (Value, error) {
	s.limit = s.steps + steps
	var result Value
	if err := s.protect(func() { result = body() }); err != nil {
		return Nil, err
	}
	return result, nil
}

func (s *State) protect(body func()) (err *Error) {
	frame, top, depth, line := s.frame, len(s.stack), len(s.callLines), s.line
	defer func() {
		switch raised := recover().(type) {
		case nil:
			return
		case *Error:
			err = raised
		default: // a fault in this package must not take the service down
			err = &Error{String(fmt.Sprintf("%sinternal error: %v", s.position(s.line), raised))}
		}
		s.steps += errorSteps + errorSteps/8*(len(s.callLines)-depth)
		s.frame, s.stack, s.callLines, s.line = frame, s.stack[:top], s.callLines[:depth], line
	}()
	body()
	return nil
}

// Raise stops the program with a message that starts with the file and line.
func (s *State) Raise(format string, args ...any) {
	message := s.position(s.line) + fmt.Sprintf(format, args...)
	s.steps += len(message) / allocatedPerStep
	s.allocated += len(message)
	panic(&Error{String(message)})
}

func (s *State) position(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", s.source, line)
}

// Charge counts work, and raises an error at the limit. Call it before doing the work.
func (s *State) Charge(steps int) {
	s.steps += steps
	if s.steps > s.limit {
		s.runOut()
	}
}

func (s *State) runOut() {
	s.steps = s.limit + 1 // the work that was refused is not done
	s.Raise("ran out of steps: is there an endless loop?")
}

// allocate charges for memory that is about to be taken.
func (s *State) allocate(bytes int) {
	s.Charge(2 + bytes/allocatedPerStep)
	s.allocated += bytes
}

// amortize counts work that earlier steps have led to, such as doubling a table. The run that
// happens to do it is not to blame, so its limit moves too.
func (s *State) amortize(steps int) {
	s.steps += steps
	s.limit += steps
}

func (s *State) push(v Value) { s.stack = append(s.stack, v) }

// setTop cuts the stack to a length, or pads it with nil.
func (s *State) setTop(top int) {
	old := len(s.stack)
	if top > cap(s.stack) {
		s.stack = slices.Grow(s.stack, top-old)
	}
	s.stack = s.stack[:top]
	for i := old; i < top; i++ {
		s.stack[i] = Nil
	}
}

// popFirst removes the values from at up, and returns the first.
func (s *State) popFirst(at int) Value {
	first := Nil
	if at < len(s.stack) {
		first = s.stack[at]
	}
	s.stack = s.stack[:at]
	return first
}

// moveDown drops the values between two stack indexes.
func (s *State) moveDown(to, from int) {
	s.stack = append(s.stack[:to], s.stack[from:]...)
}
