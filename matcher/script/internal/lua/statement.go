package lua

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// flow is how a statement ended.
type flow uint8

const (
	finished flow = iota
	broke
	returned
	tailCalled
)

// statement is compiled code that is run for its effect.
type statement func(*State) flow

type block []blockLine

type blockLine struct {
	run  statement
	line int
}

func (b block) run(s *State) flow {
	for _, next := range b {
		s.line = next.line
		s.Charge(1)
		if ended := next.run(s); ended != finished {
			return ended
		}
	}
	return finished
}

// block compiles statements whose locals go out of view at their end.
func (c *compiler) block(statements []ast.Stmt) block {
	defer c.closeLocals(len(c.scope.locals))
	return c.statements(statements)
}

func (c *compiler) closeLocals(keep int) { c.scope.locals = c.scope.locals[:keep] }

func (c *compiler) statements(statements []ast.Stmt) block {
	b := make(block, len(statements))
	for i, st := range statements {
		b[i] = blockLine{c.statement(st), st.Line()}
	}
	return b
}

func (c *compiler) statement(st ast.Stmt) statement {
	defer func() { c.nesting-- }()
	if c.tooDeep(st) {
		return nil
	}
	switch st := st.(type) {
	case *ast.LocalAssignStmt:
		return c.localStatement(st)
	case *ast.AssignStmt:
		if len(st.Lhs) == 1 && len(st.Rhs) == 1 {
			return c.assignOne(st.Lhs[0], c.expression(st.Rhs[0]))
		}
		return c.assignSeveral(st)
	case *ast.FuncDefStmt:
		if st.Name.Func != nil {
			return c.assignOne(st.Name.Func, c.closure(st.Func, false))
		}
		method := &ast.AttrGetExpr{Object: st.Name.Receiver, Key: &ast.StringExpr{Value: st.Name.Method}}
		method.SetLine(st.Line())
		return c.assignOne(method, c.closure(st.Func, true))
	case *ast.FuncCallStmt:
		call := c.expression(st.Expr)
		return func(s *State) flow {
			call(s)
			return finished
		}
	case *ast.DoBlockStmt:
		return c.block(st.Stmts).run
	case *ast.IfStmt:
		condition, then, otherwise := c.expression(st.Condition), c.block(st.Then), c.block(st.Else)
		return func(s *State) flow {
			if condition(s).truthy() {
				return then.run(s)
			}
			return otherwise.run(s)
		}
	case *ast.WhileStmt:
		return c.while(st)
	case *ast.RepeatStmt:
		return c.repeat(st)
	case *ast.NumberForStmt:
		return c.numericFor(st)
	case *ast.GenericForStmt:
		return c.genericFor(st)
	case *ast.ReturnStmt:
		return c.returnStatement(st)
	case *ast.BreakStmt:
		if c.scope.loops == 0 {
			c.fail(st, "no loop to break")
		}
		return func(*State) flow { return broke }
	default:
		c.fail(st, "Lua 5.1 has no goto and no labels")
		return nil
	}
}

func (c *compiler) localStatement(st *ast.LocalAssignStmt) statement {
	// The parser gives a last line only to "local function f", in which f can call itself.
	if st.LastLine() != 0 {
		name := c.declare(st.Names...)[0]
		define := c.assignOne(&ast.IdentExpr{Value: name.name}, c.expression(st.Exprs[0]))
		return func(s *State) flow {
			name.declare(s, Nil)
			return define(s)
		}
	}
	if len(st.Names) == 1 && len(st.Exprs) == 1 {
		value := c.expression(st.Exprs[0])
		name := c.declare(st.Names...)[0]
		return func(s *State) flow {
			name.declare(s, value(s))
			return finished
		}
	}
	values := c.list(st.Exprs)
	names := c.declare(st.Names...)
	return func(s *State) flow {
		s.declareFromStack(names, values.push(s))
		return finished
	}
}

// declareFromStack pops the values from at up into new locals.
func (s *State) declareFromStack(names []local, at int) {
	s.steps += len(names) / 2
	s.setTop(at + len(names))
	for i, name := range names {
		name.declare(s, s.stack[at+i])
	}
	s.stack = s.stack[:at]
}

func (c *compiler) assignOne(target ast.Expr, value expression) statement {
	element, ok := target.(*ast.AttrGetExpr)
	if !ok {
		set := c.variable(target.(*ast.IdentExpr)).set
		return func(s *State) flow {
			set(s, value(s))
			return finished
		}
	}
	object, key, name, line := c.expression(element.Object), c.expression(element.Key), c.nameOf(element.Object), element.Line()
	rereadObject, rereadKey := c.isCapturedLocal(element.Object), c.isCapturedLocal(element.Key)
	return func(s *State) flow {
		o, k, v := object(s), key(s), value(s)
		if rereadObject {
			o = object(s)
		}
		if rereadKey {
			k = key(s)
		}
		s.steps++
		s.line = line
		s.setIndex(o, k, v, name)
		return finished
	}
}

// assignSeveral evaluates the targets' tables and keys, then the values, and then assigns from the right.
func (c *compiler) assignSeveral(st *ast.AssignStmt) statement {
	var places []ast.Expr // the table and key of each target that has them
	setters := make([]func(s *State, placesAt int, v Value), len(st.Lhs))
	for i, target := range st.Lhs {
		if element, ok := target.(*ast.AttrGetExpr); ok {
			offset, name := len(places), c.nameOf(element.Object)
			places = append(places, element.Object, element.Key)
			setters[i] = func(s *State, at int, v Value) { s.setIndex(s.stack[at+offset], s.stack[at+offset+1], v, name) }
		} else {
			set := c.variable(target.(*ast.IdentExpr)).set
			setters[i] = func(s *State, _ int, v Value) { set(s, v) }
		}
	}
	operands, line := c.list(slices.Concat(places, st.Rhs)), st.Line()
	return func(s *State) flow {
		at := operands.push(s)
		valuesAt := at + len(places)
		s.setTop(valuesAt + len(setters))
		s.steps += len(setters)
		s.line = line
		for i, set := range slices.Backward(setters) {
			set(s, at, s.stack[valuesAt+i])
		}
		s.stack = s.stack[:at]
		return finished
	}
}

func (c *compiler) returnStatement(st *ast.ReturnStmt) statement {
	if len(st.Exprs) == 1 && isMultiple(st.Exprs[0]) {
		if call, ok := st.Exprs[0].(*ast.FuncCallExpr); ok {
			prepare := c.prepareCall(call)
			return func(s *State) flow {
				at := len(s.stack)
				s.tailCall = prepare(s)
				s.resultsAt = at
				return tailCalled
			}
		}
	}
	values := c.list(st.Exprs)
	return func(s *State) flow {
		s.resultsAt = values.push(s)
		return returned
	}
}
