package lua

import "github.com/yuin/gopher-lua/ast"

// loop is the body of a loop, and the variables that are new in each round.
type loop struct {
	variables []local
	body      block
	line      int
}

// loop leaves the body's locals in view, since "until" can read them.
func (c *compiler) loop(st ast.Stmt, variables []string, body []ast.Stmt) *loop {
	c.scope.loops++
	defer func() { c.scope.loops-- }()
	return &loop{c.declare(variables...), c.statements(body), st.Line()}
}

// round runs the body once. If that ends the loop, it says how the loop's statement ends.
func (l *loop) round(s *State) (ended flow, over bool) {
	s.line = l.line
	s.Charge(1)
	ended = l.body.run(s)
	if ended == broke {
		return finished, true
	}
	return ended, ended != finished
}

func (c *compiler) while(st *ast.WhileStmt) statement {
	defer c.closeLocals(len(c.scope.locals))
	condition := c.expression(st.Condition)
	l := c.loop(st, nil, st.Stmts)
	return func(s *State) flow {
		for condition(s).truthy() {
			if ended, over := l.round(s); over {
				return ended
			}
		}
		return finished
	}
}

func (c *compiler) repeat(st *ast.RepeatStmt) statement {
	defer c.closeLocals(len(c.scope.locals))
	l := c.loop(st, nil, st.Stmts)
	condition := c.expression(st.Condition)
	return func(s *State) flow {
		for {
			if ended, over := l.round(s); over || condition(s).truthy() {
				return ended
			}
		}
	}
}

func (c *compiler) numericFor(st *ast.NumberForStmt) statement {
	defer c.closeLocals(len(c.scope.locals))
	first, last, stride := c.expression(st.Init), c.expression(st.Limit), constant(Int(1))
	if st.Step != nil {
		stride = c.expression(st.Step)
	}
	l := c.loop(st, []string{st.Name}, st.Stmts)
	return func(s *State) flow {
		a, b, c := first(s), last(s), stride(s)
		s.line = l.line
		start, limit, step := s.forNumber(a, "initial value"), s.forNumber(b, "limit"), s.forNumber(c, "step")
		// Lua 5.1 takes a step back and forth before the first round, which can round a fraction.
		for i := start - step + step; step > 0 && i <= limit || step <= 0 && i >= limit; i += step {
			l.variables[0].declare(s, Number(i))
			if ended, over := l.round(s); over {
				return ended
			}
		}
		return finished
	}
}

func (s *State) forNumber(v Value, part string) float64 {
	x, ok := s.toNumber(v)
	if !ok {
		s.Raise("'for' %s must be a number", part)
	}
	return x
}

func (c *compiler) genericFor(st *ast.GenericForStmt) statement {
	defer c.closeLocals(len(c.scope.locals))
	values := c.list(st.Exprs)
	l := c.loop(st, st.Names, st.Stmts)
	return func(s *State) flow {
		at := values.push(s)
		s.setTop(at + 3)
		iterator, subject, control := s.stack[at], s.stack[at+1], s.stack[at+2]
		s.stack = s.stack[:at]
		s.line = l.line

		function, _ := iterator.AsFunction()
		switch t, isTable := subject.ref.(*Table); {
		case isTable && function == s.nextItem && control == Int(0):
			return l.overList(s, t)
		case isTable && function == s.next:
			return l.overTable(s, t, s.positionAfter(t, control))
		default:
			return l.overIterator(s, iterator, subject, control)
		}
	}
}

func (l *loop) overIterator(s *State, iterator, subject, control Value) flow {
	at := len(s.stack)
	for {
		s.line = l.line
		s.stack = append(s.stack, subject, control)
		s.call(callee{value: iterator}, at)
		s.setTop(at + len(l.variables))
		control = s.stack[at]
		s.declareFromStack(l.variables, at)
		if control.IsNil() {
			return finished
		}
		if ended, over := l.round(s); over {
			return ended
		}
	}
}

func (l *loop) overList(s *State, t *Table) flow {
	for i := 1; ; i++ {
		item := s.get(t, Int(i))
		if item.IsNil() {
			return finished
		}
		if ended, over := l.roundWith(s, entry{Int(i), item}); over {
			return ended
		}
	}
}

func (l *loop) overTable(s *State, t *Table, position int) flow {
	for {
		var e entry
		e, position = s.entryFrom(t, position)
		if e.key.IsNil() {
			return finished
		}
		if ended, over := l.roundWith(s, e); over {
			return ended
		}
	}
}

func (l *loop) roundWith(s *State, e entry) (ended flow, over bool) {
	at := len(s.stack)
	s.stack = append(s.stack, e.key, e.value)
	s.declareFromStack(l.variables, at)
	return l.round(s)
}
