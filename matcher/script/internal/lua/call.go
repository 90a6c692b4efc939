package lua

import "slices"

// Call calls a function from Go, and returns its first result.
func (s *State) Call(function Value, args ...Value) Value {
	at := len(s.stack)
	s.stack = append(s.stack, args...)
	s.callFromGo(function, at)
	return s.popFirst(at)
}

// callFromGo is call for a caller that has no line, and counts as a level for error.
func (s *State) callFromGo(function Value, at int) {
	s.descend()
	s.line = 0
	s.call(callee{value: function}, at)
	s.ascend()
}

func (s *State) descend() {
	if len(s.callLines) >= MaxDepth {
		s.Raise("stack overflow")
	}
	s.callLines = append(s.callLines, s.line)
}

func (s *State) ascend() {
	last := len(s.callLines) - 1
	s.line, s.callLines = s.callLines[last], s.callLines[:last]
}

// call takes the values on the stack from at up as arguments, and leaves the results in their place.
func (s *State) call(c callee, at int) {
	f := s.functionOf(c, at)
	if f.code == nil {
		s.callBuiltin(f, at)
		return
	}
	caller := s.frame
	s.descend()
	for f != nil {
		f = s.runBody(f, at)
	}
	s.ascend()
	s.frame = caller
}

// runBody runs a Lua function. If that ends in a tail call of another, it returns the other.
func (s *State) runBody(f *Function, at int) *Function {
	s.enter(f, at)
	switch f.code.body.run(s) {
	case returned:
		s.moveDown(at, s.resultsAt)
	case tailCalled:
		s.moveDown(at, s.resultsAt)
		next := s.functionOf(s.tailCall, at)
		if next.code != nil {
			return next
		}
		s.callBuiltin(next, at)
	default:
		s.stack = s.stack[:at]
	}
	return nil
}

// enter makes a frame from the arguments at the top of the stack.
func (s *State) enter(f *Function, at int) {
	code := f.code
	s.steps += callSteps + code.slots/4
	s.frame = frame{base: at, upvalues: f.upvalues}
	if code.variadic {
		s.setTop(max(len(s.stack), at+code.parameters))
		s.base = len(s.stack)
		s.varargs = s.base - at - code.parameters
		s.stack = append(s.stack, s.stack[at:at+code.parameters]...)
	}
	s.setTop(s.base + code.slots)
	if code.listsVarargs {
		list := s.NewList(slices.Clone(s.stack[s.base-s.varargs : s.base]))
		s.SetField(list, "n", Int(s.varargs))
		s.stack[s.base+code.parameters] = list.Value()
	} else if code.variadic {
		s.stack[s.base+code.parameters] = Nil
	}
	for _, parameter := range code.capturedParameters {
		parameter.declare(s, s.stack[s.base+parameter.slot])
	}
}

func (s *State) callBuiltin(f *Function, at int) {
	s.Charge(callSteps)
	top := len(s.stack)
	args := Args{State: s, values: s.stack[at:top:top], function: f}
	if f.single != nil {
		result := f.single(args)
		s.stack = append(s.stack[:at], result)
		return
	}
	f.multiple(args)
	s.moveDown(at, top)
}

// functionOf returns the callee, or else its __call, for which it becomes the first argument.
func (s *State) functionOf(c callee, at int) *Function {
	if f, ok := c.value.ref.(*Function); ok {
		return f
	}
	handler, ok := s.metamethod(c.value, "__call").ref.(*Function)
	if !ok {
		s.typeError("call", c.value, c.name)
	}
	s.stack = slices.Insert(s.stack, at, c.value)
	return handler
}
