package lua

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// maxNesting bounds the Go stack that compiling and running take. Each elseif, and each operator of a
// chain, counts as a level.
const maxNesting = 2000

// Chunk is a compiled file. Only one state at a time may run it.
type Chunk struct{ code *functionCode }

// Function returns the function that runs the file's top level.
func (c Chunk) Function() Value { return (&Function{code: c.code}).Value() }

// functionCode is what all closures of one function share.
type functionCode struct {
	line               int
	body               block
	parameters, slots  int
	variadic           bool
	listsVarargs       bool // in the table arg, as Lua 5.1 does for a function that does not use "..."
	capturedParameters []local
}

// Compile reads Lua source. Its errors have the form name:line: cause.
func Compile(name string, source []byte) (Chunk, error) {
	statements, err := parse.Parse(bytes.NewReader(source), name)
	if err != nil {
		return Chunk{}, locate(err, name, source)
	}
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: statements}

	// Code for a local depends on whether any closure captures it, which the first pass finds out.
	first := compiler{source: name, captured: map[int]bool{}}
	if first.function(main, false); first.err != nil {
		return Chunk{}, first.err
	}
	second := compiler{source: name, captured: first.captured}
	code, _ := second.function(main, false)
	return Chunk{code}, nil
}

func locate(err error, name string, source []byte) error {
	syntax, ok := errors.AsType[*parse.Error](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", name, err)
	case syntax.Pos.Line == parse.EOF:
		lastLine := 1 + bytes.Count(bytes.TrimRight(source, "\r\n"), []byte("\n"))
		return fmt.Errorf("%s:%d: %s at the end of the file", name, lastLine, syntax.Message)
	default:
		return fmt.Errorf("%s:%d: %s near %q", name, syntax.Pos.Line, syntax.Message, syntax.Token)
	}
}

type compiler struct {
	source   string
	err      error
	scope    *scope
	nesting  int
	declared int          // locals so far, which numbers them
	captured map[int]bool // by that number
}

// scope is the function being compiled.
type scope struct {
	outer    *scope
	code     *functionCode
	locals   []local // those in view, by slot
	upvalues []upvalue
	loops    int

	usesVarargs, usesArg bool
}

type local struct {
	name     string
	id, slot int
	captured bool // its slot holds a *cell
}

// upvalue says where a new closure finds a cell: in a local of the function that makes it, or among that one's upvalues.
type upvalue struct {
	name    string
	isLocal bool
	index   int
}

func (c *compiler) fail(at ast.PositionHolder, format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("%s:%d: %s", c.source, at.Line(), fmt.Sprintf(format, args...))
	}
}

// tooDeep enters a level of nesting, which the caller leaves with c.nesting--.
func (c *compiler) tooDeep(at ast.PositionHolder) bool {
	c.nesting++
	if c.nesting > maxNesting {
		c.fail(at, "the code nests more than %d levels deep", maxNesting)
	}
	return c.nesting > maxNesting
}

func (c *compiler) function(f *ast.FunctionExpr, isMethod bool) (*functionCode, []upvalue) {
	names := f.ParList.Names
	if isMethod {
		names = slices.Concat([]string{"self"}, names)
	}
	code := &functionCode{line: f.Line(), parameters: len(names), variadic: f.ParList.HasVargs}
	if code.variadic && c.scope != nil {
		names = slices.Concat(names, []string{"arg"})
	}
	inner := &scope{outer: c.scope, code: code}
	c.scope = inner
	code.capturedParameters = slices.DeleteFunc(c.declare(names...), func(l local) bool { return !l.captured })
	code.body = c.block(f.Stmts)
	code.slots = max(code.slots, code.parameters+1)
	code.listsVarargs = code.variadic && inner.usesArg && !inner.usesVarargs
	c.scope = inner.outer
	return code, inner.upvalues
}

// closure compiles a function expression.
func (c *compiler) closure(f *ast.FunctionExpr, isMethod bool) expression {
	code, upvalues := c.function(f, isMethod)
	return func(s *State) Value {
		s.allocate(functionBytes + 8*len(upvalues))
		cells := make([]*cell, len(upvalues))
		for i, u := range upvalues {
			if u.isLocal {
				cells[i] = s.cell(u.index)
			} else {
				cells[i] = s.upvalues[u.index]
			}
		}
		return (&Function{code: code, upvalues: cells}).Value()
	}
}

// declare brings new locals into view.
func (c *compiler) declare(names ...string) []local {
	first := len(c.scope.locals)
	for _, name := range names {
		c.declared++
		c.scope.locals = append(c.scope.locals, local{name, c.declared, len(c.scope.locals), c.captured[c.declared]})
	}
	c.scope.code.slots = max(c.scope.code.slots, len(c.scope.locals))
	return slices.Clone(c.scope.locals[first:])
}

// declare gives the local its first value. Each time is a new variable to the closures that capture it.
func (l local) declare(s *State, value Value) {
	if l.captured {
		s.allocate(cellBytes)
		value = Value{ref: &cell{value: value}}
	}
	s.stack[s.base+l.slot] = value
}

func (s *State) cell(slot int) *cell { return s.stack[s.base+slot].ref.(*cell) }

func (in *scope) findLocal(name string) (local, bool) {
	for _, l := range slices.Backward(in.locals) {
		if l.name == name {
			in.usesArg = in.usesArg || name == "arg"
			return l, true
		}
	}
	return local{}, false
}

// findUpvalue looks for a name among the locals of the functions around a scope.
func (c *compiler) findUpvalue(in *scope, name string) (index int, found bool) {
	if at := slices.IndexFunc(in.upvalues, func(u upvalue) bool { return u.name == name }); at >= 0 {
		return at, true
	}
	if in.outer == nil {
		return 0, false
	}
	if l, ok := in.outer.findLocal(name); ok {
		c.captured[l.id] = true
		in.upvalues = append(in.upvalues, upvalue{name, true, l.slot})
	} else if outer, ok := c.findUpvalue(in.outer, name); ok {
		in.upvalues = append(in.upvalues, upvalue{name, false, outer})
	} else {
		return 0, false
	}
	return len(in.upvalues) - 1, true
}

// variable is the code that reads and writes a name.
type variable struct {
	kind string
	get  expression
	set  func(*State, Value)
}

func (c *compiler) variable(e *ast.IdentExpr) variable {
	if l, ok := c.scope.findLocal(e.Value); ok {
		slot := l.slot
		if l.captured {
			return variable{"local",
				func(s *State) Value { return s.cell(slot).value },
				func(s *State, v Value) { s.cell(slot).value = v }}
		}
		return variable{"local",
			func(s *State) Value { return s.stack[s.base+slot] },
			func(s *State, v Value) { s.stack[s.base+slot] = v }}
	}
	if index, ok := c.findUpvalue(c.scope, e.Value); ok {
		return variable{"upvalue",
			func(s *State) Value { return s.upvalues[index].value },
			func(s *State, v Value) { s.upvalues[index].value = v }}
	}
	global := newField(e.Value, "", e.Line())
	return variable{"global",
		func(s *State) Value { return global.get(s, s.globals.Value()) },
		func(s *State, v Value) { s.setIndex(s.globals.Value(), global.key, v, "") }}
}

// nameOf returns how an error speaks of an expression's value, or "".
func (c *compiler) nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.IdentExpr:
		return fmt.Sprintf("%s '%s'", c.variable(e).kind, e.Value)
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return fmt.Sprintf("field '%s'", key.Value)
		}
		return "field '?'"
	default:
		return ""
	}
}

// isCapturedLocal reports whether a call could change the operand. Lua 5.1 reads a local only when it
// applies the operator, so in total + add() the call comes first.
func (c *compiler) isCapturedLocal(e ast.Expr) bool {
	name, ok := e.(*ast.IdentExpr)
	if !ok {
		return false
	}
	l, _ := c.scope.findLocal(name.Value)
	return l.captured
}
