package lua

import "github.com/yuin/gopher-lua/ast"

// This file compiles what can have any number of values: calls, "..." and lists of expressions.

// pusher is compiled code that pushes any number of results.
type pusher func(*State)

func firstOf(push pusher) expression {
	return func(s *State) Value {
		at := len(s.stack)
		push(s)
		return s.popFirst(at)
	}
}

// isMultiple reports whether an expression gives all its values when it is last in a list.
func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	default:
		return false
	}
}

func (c *compiler) multiple(e ast.Expr) pusher {
	defer func() { c.nesting-- }()
	if c.tooDeep(e) {
		return nil
	}
	if call, ok := e.(*ast.FuncCallExpr); ok {
		return c.call(call)
	}
	return c.varargs(e)
}

func (c *compiler) varargs(e ast.Expr) pusher {
	if !c.scope.code.variadic {
		c.fail(e, "cannot use '...' outside a vararg function")
	}
	c.scope.usesVarargs = true
	return func(s *State) {
		s.Charge(s.varargs)
		s.stack = append(s.stack, s.stack[s.base-s.varargs:s.base]...)
	}
}

// list is the code for a list of expressions.
type list struct {
	single []expression
	rest   pusher
}

func (c *compiler) list(expressions []ast.Expr) *list {
	l := new(list)
	for i, e := range expressions {
		if i == len(expressions)-1 && isMultiple(e) {
			l.rest = c.multiple(e)
		} else {
			l.single = append(l.single, c.expression(e))
		}
	}
	return l
}

// push returns where the values start on the stack.
func (l *list) push(s *State) (at int) {
	at = len(s.stack)
	s.steps += len(l.single) / 2
	for _, e := range l.single {
		s.push(e(s))
	}
	if l.rest != nil {
		l.rest(s)
	}
	return at
}

func (c *compiler) call(e *ast.FuncCallExpr) pusher {
	prepare := c.prepareCall(e)
	return func(s *State) {
		at := len(s.stack)
		s.call(prepare(s), at)
	}
}

// prepareCall compiles code that pushes a call's arguments, and returns what to call.
func (c *compiler) prepareCall(e *ast.FuncCallExpr) func(*State) callee {
	args, line := c.list(e.Args), e.Line()
	if e.Receiver == nil {
		function, name := c.expression(e.Func), c.nameOf(e.Func)
		return func(s *State) callee {
			value := function(s)
			args.push(s)
			s.line = line
			return callee{value, name}
		}
	}
	receiver, method, name := c.expression(e.Receiver), newField(e.Method, c.nameOf(e.Receiver), line), "method '"+e.Method+"'"
	return func(s *State) callee {
		self := receiver(s)
		value := method.get(s, self)
		s.push(self)
		args.push(s)
		s.line = line
		return callee{value, name}
	}
}
