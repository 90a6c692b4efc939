package matcher

import "slices"

const (
	// mostSpare bounds the memory that is kept after a rush.
	mostSpare = 1 << 14
	// fetchedSpares is about as many reads as a processor can wait for at once.
	fetchedSpares = 16
)

// spares holds the entries of matched tickets, to use again with their parties' memory.
type spares struct {
	// bySize starts with the solo players'.
	bySize [6][]*entry
	// taken counts the players who joined since the last tick began, and wanted is how many of each size are worth keeping.
	taken, wanted int
	fetcher
}

func (s *spares) take(players int) *entry {
	if s.taken += players; players > len(s.bySize) || len(s.bySize[players-1]) == 0 {
		return new(entry)
	}
	stack := &s.bySize[players-1]
	last := len(*stack) - 1
	if last%fetchedSpares == 0 {
		// They lie all over memory, and one at a time each would cost more than a new one.
		s.fetch((*stack)[max(0, last-fetchedSpares):last])
	}
	e := (*stack)[last]
	(*stack)[last], *stack = nil, (*stack)[:last]
	return e
}

// review begins a tick. A rush keeps its memory for as long as it lasts.
func (s *spares) review() {
	s.taken, s.wanted = 0, max(s.taken, mostSpare)
	for i, stack := range s.bySize {
		if most := s.wanted / (i + 1); cap(stack) > 2*most {
			s.bySize[i] = slices.Clone(stack[:min(len(stack), most)])
		}
	}
}

// keep takes matched tickets' entries. No join comes during a tick, so they stay intact until its end.
func (s *spares) keep(matched []*entry) {
	for _, e := range matched {
		if size := e.size(); size <= len(s.bySize) && len(s.bySize[size-1])*size < s.wanted {
			s.bySize[size-1] = append(s.bySize[size-1], e)
		}
	}
}
