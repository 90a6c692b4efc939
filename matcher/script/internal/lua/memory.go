package lua

import "unsafe"

// What things take, in bytes. These are fixed, so that a limit is met at the same place on every machine.
const (
	valueBytes    = 24
	stringBytes   = 16
	cellBytes     = 32
	functionBytes = 80
	tableBytes    = 96
	userdataBytes = 96
	entryBytes    = 112 // with its share of the index and of spare room

	// A string this long is counted once, however many variables hold it.
	longString = 128
)

// Allocated returns the bytes that have been allocated since the last [State.Measure].
func (s *State) Allocated() int { return s.allocated }

// Keep makes Measure count a value that only Go code may hold.
func (s *State) Keep(v Value) { s.roots = append(s.roots, v) }

// Measure returns the bytes that the program can still reach. Call it between runs. Its work counts as steps.
func (s *State) Measure() int {
	s.stack, s.tailCall, s.allocated = nil, callee{}, 0 // what finished calls left on the stack can go
	s.mark++
	m := measurement{mark: s.mark, longStrings: map[*byte]bool{}}
	m.reach(s.globals.Value(), s.stringMeta.Value())
	m.reach(s.roots...)
	for len(m.pending) > 0 {
		last := len(m.pending) - 1
		next := m.pending[last]
		m.pending = m.pending[:last]
		m.open(next)
	}
	s.amortize(m.values / 2)
	return m.bytes
}

type measurement struct {
	mark          uint32
	pending       []hasHeader
	longStrings   map[*byte]bool
	bytes, values int
}

func (m *measurement) reach(values ...Value) {
	m.values += len(values)
	for _, v := range values {
		switch ref := v.ref.(type) {
		case nil, isNumber, bool:
		case string:
			m.countString(ref)
		case hasHeader:
			if header := ref.header(); header.mark != m.mark {
				header.mark = m.mark
				m.pending = append(m.pending, ref)
			}
		}
	}
}

func (m *measurement) countString(text string) {
	if len(text) >= longString {
		address := unsafe.StringData(text)
		if m.longStrings[address] {
			return
		}
		m.longStrings[address] = true
	}
	m.bytes += stringBytes + len(text)
}

func (m *measurement) open(o hasHeader) {
	switch o := o.(type) {
	case *Table:
		m.bytes += tableBytes + valueBytes*len(o.array) + entryBytes*max(len(o.entries), cap(o.entries)/2)
		m.reach(o.array...)
		for _, e := range o.entries {
			m.reach(e.key, e.value)
		}
		if o.meta != nil {
			m.reach(o.meta.Value())
		}
	case *Function:
		m.bytes += functionBytes + 8*len(o.upvalues)
		for _, upvalue := range o.upvalues {
			m.reach(Value{ref: upvalue})
		}
	case *cell:
		m.bytes += cellBytes
		m.reach(o.value)
	case *Userdata:
		m.bytes += userdataBytes
	}
}
