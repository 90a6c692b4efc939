package lua

import "github.com/yuin/gopher-lua/ast"

// expression is compiled code with one result.
type expression func(*State) Value

func constant(v Value) expression { return func(*State) Value { return v } }

func (c *compiler) expression(e ast.Expr) expression {
	defer func() { c.nesting-- }()
	if c.tooDeep(e) {
		return nil
	}
	switch e := e.(type) {
	case *ast.TrueExpr:
		return constant(Bool(true))
	case *ast.FalseExpr:
		return constant(Bool(false))
	case *ast.StringExpr:
		return constant(String(e.Value))
	case *ast.NumberExpr:
		x, ok := parseNumber(e.Value)
		if !ok {
			c.fail(e, "malformed number near %q", e.Value)
		}
		return constant(Number(x))
	case *ast.IdentExpr:
		return c.variable(e).get
	case *ast.AttrGetExpr:
		return c.index(e)
	case *ast.FunctionExpr:
		return c.closure(e, false)
	case *ast.TableExpr:
		return c.table(e)
	case *ast.Comma3Expr:
		return firstOf(c.varargs(e))
	case *ast.FuncCallExpr:
		return firstOf(c.call(e))
	case *ast.LogicalOpExpr:
		return c.logical(e)
	case *ast.RelationalOpExpr:
		return c.comparison(e)
	case *ast.StringConcatOpExpr:
		return c.concatenation(e)
	case *ast.ArithmeticOpExpr:
		return c.arithmetic(e)
	case *ast.UnaryMinusOpExpr:
		return c.negation(e)
	case *ast.UnaryLenOpExpr:
		return c.length(e)
	case *ast.UnaryNotOpExpr:
		operand := c.expression(e.Expr)
		return func(s *State) Value {
			s.steps++
			return Bool(!operand(s).truthy())
		}
	default:
		return constant(Nil)
	}
}

// operands is the code for both sides of an operator.
type operands struct {
	left, right expression
	rightFirst  bool
	line        int
}

func (c *compiler) operands(left, right ast.Expr, line int) *operands {
	return &operands{c.expression(left), c.expression(right), c.isCapturedLocal(left), line}
}

func (o *operands) evaluate(s *State) (a, b Value) {
	if o.rightFirst {
		b = o.right(s)
		a = o.left(s)
	} else {
		a = o.left(s)
		b = o.right(s)
	}
	s.steps++
	s.line = o.line
	return a, b
}

func (c *compiler) logical(e *ast.LogicalOpExpr) expression {
	left, right, stopsAt := c.expression(e.Lhs), c.expression(e.Rhs), e.Operator == "or"
	return func(s *State) Value {
		s.steps++
		if v := left(s); v.truthy() == stopsAt {
			return v
		}
		return right(s)
	}
}

func (c *compiler) comparison(e *ast.RelationalOpExpr) expression {
	both := c.operands(e.Lhs, e.Rhs, e.Rhs.Line())
	if e.Operator == "==" || e.Operator == "~=" {
		want := e.Operator == "=="
		return func(s *State) Value { return Bool(s.equal(both.evaluate(s)) == want) }
	}
	greater, orEqual := e.Operator[0] == '>', len(e.Operator) == 2
	return func(s *State) Value {
		a, b := both.evaluate(s)
		if greater {
			a, b = b, a
		}
		return Bool(s.less(a, b, orEqual))
	}
}

func (c *compiler) arithmetic(e *ast.ArithmeticOpExpr) expression {
	both, op := c.operands(e.Lhs, e.Rhs, e.Rhs.Line()), arithmetic(e.Operator[0])
	names := [2]string{c.nameOf(e.Lhs), c.nameOf(e.Rhs)}
	return func(s *State) Value {
		a, b := both.evaluate(s)
		x, xOK := a.AsNumber()
		y, yOK := b.AsNumber()
		if xOK && yOK {
			return Number(s.calculate(op, x, y))
		}
		return s.calculateAny(op, a, b, names)
	}
}

func (c *compiler) negation(e *ast.UnaryMinusOpExpr) expression {
	operand, name, line := c.expression(e.Expr), c.nameOf(e.Expr), e.Line()
	return func(s *State) Value {
		v := operand(s)
		s.steps++
		if x, ok := v.AsNumber(); ok {
			return Number(-x)
		}
		s.line = line
		return s.calculateAny(negation, v, v, [2]string{name, name})
	}
}

func (c *compiler) length(e *ast.UnaryLenOpExpr) expression {
	operand, name, line := c.expression(e.Expr), c.nameOf(e.Expr), e.Line()
	return func(s *State) Value {
		v := operand(s)
		s.steps++
		s.line = line
		if t, ok := v.ref.(*Table); ok {
			return Int(s.length(t))
		}
		text, ok := v.AsString()
		if !ok {
			s.typeError("get length of", v, name)
		}
		return Int(len(text))
	}
}

// concatenation compiles a whole chain of "..", so that it makes one string.
func (c *compiler) concatenation(e *ast.StringConcatOpExpr) expression {
	var parts []expression
	var names []string
	add := func(part ast.Expr) { parts, names = append(parts, c.expression(part)), append(names, c.nameOf(part)) }
	var rest ast.Expr
	for link := e; link != nil; link, _ = rest.(*ast.StringConcatOpExpr) {
		add(link.Lhs)
		rest = link.Rhs
	}
	add(rest)
	line := rest.Line()
	return func(s *State) Value {
		at := len(s.stack)
		for _, part := range parts {
			s.push(part(s))
		}
		s.line = line
		return s.concatenate(at, names)
	}
}

func (c *compiler) index(e *ast.AttrGetExpr) expression {
	name := c.nameOf(e.Object)
	if key, ok := e.Key.(*ast.StringExpr); ok {
		object, field := c.expression(e.Object), newField(key.Value, name, key.Line())
		return func(s *State) Value { return field.get(s, object(s)) }
	}
	both := c.operands(e.Object, e.Key, e.Key.Line())
	return func(s *State) Value {
		object, key := both.evaluate(s)
		return s.index(object, key, name)
	}
}

// field is a place in the source that reads a constant key. It first looks where the key was last
// time, which spares most reads of globals, libraries and records a search.
type field struct {
	name       string
	key        Value
	objectName string
	line       int
	lastAt     int
}

func newField(name, objectName string, line int) *field {
	return &field{name: name, key: String(name), objectName: objectName, line: line}
}

func (f *field) get(s *State, object Value) Value {
	s.steps++
	s.line = f.line
	if t, ok := object.ref.(*Table); ok {
		if !f.isAtLastPlace(t) {
			f.lastAt = s.find(t, f.key)
		}
		if f.lastAt >= 0 && !t.entries[f.lastAt].value.IsNil() {
			return t.entries[f.lastAt].value
		}
		if t.meta == nil {
			return Nil
		}
	}
	return s.index(object, f.key, f.objectName)
}

func (f *field) isAtLastPlace(t *Table) bool {
	if uint(f.lastAt) >= uint(len(t.entries)) {
		return false
	}
	name, ok := t.entries[f.lastAt].key.AsString()
	return ok && name == f.name
}

func (c *compiler) table(e *ast.TableExpr) expression {
	type item struct{ key, value expression } // no key in a list
	var items []item
	var rest pusher
	keyed := 0
	for i, f := range e.Fields {
		switch {
		case f.Key != nil:
			items = append(items, item{c.expression(f.Key), c.expression(f.Value)})
			keyed++
		case i == len(e.Fields)-1 && isMultiple(f.Value):
			rest = c.multiple(f.Value)
		default:
			items = append(items, item{value: c.expression(f.Value)})
		}
	}
	return func(s *State) Value {
		t := s.NewList(make([]Value, len(items)-keyed))
		t.reserve(keyed)
		at := len(s.stack)
		for _, item := range items {
			if item.key == nil {
				s.push(item.value(s))
			} else {
				s.set(t, item.key(s), item.value(s))
			}
		}
		if rest != nil {
			rest(s)
			s.resizeArray(t, len(s.stack)-at)
		}
		copy(t.array, s.stack[at:])
		s.stack = s.stack[:at]
		return t.Value()
	}
}
