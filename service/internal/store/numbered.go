package store

// pageSize values are allocated at a time, so that growing copies none.
const pageSize = 1 << 10

// numbered gives each value a small number, never zero, and uses the numbers of removed ones again.
type numbered[N ~uint32, V any] struct {
	pages   []*[pageSize]V
	highest N
	free    []N
}

func (s *numbered[N, V]) at(n N) *V { return &s.pages[(n-1)/pageSize][(n-1)%pageSize] }

func (s *numbered[N, V]) len() int { return int(s.highest) - len(s.free) }

// next is the number that add will give out next.
func (s *numbered[N, V]) next() N {
	if last := len(s.free) - 1; last >= 0 {
		return s.free[last]
	}
	return s.highest + 1
}

func (s *numbered[N, V]) add(value V) N {
	n := s.next()
	if n > s.highest {
		s.highest = n
	} else {
		s.free = s.free[:len(s.free)-1]
	}
	if int(n) > len(s.pages)*pageSize {
		s.pages = append(s.pages, new([pageSize]V))
	}
	*s.at(n) = value
	return n
}

func (s *numbered[N, V]) remove(n N) {
	var none V
	*s.at(n), s.free = none, append(s.free, n)
}
