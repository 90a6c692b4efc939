package lua

func (s *State) openTable() {
	library := s.newLibrary("table")
	s.Define(library, Builtins{
		"concat": concat,
		"getn":   func(a Args) Value { return Int(a.length(a.Table(1))) },
		"maxn":   maxKey,
	})
	s.defineMulti(library, multiBuiltins{"insert": insert, "remove": remove, "sort": sort})
}

func concat(a Args) Value {
	t, separator := a.Table(1), ""
	if !a.Get(2).IsNil() {
		separator = a.Text(2)
	}
	at := len(a.stack)
	for i, last := a.OptionalInt(3, 1), a.OptionalInt(4, a.length(t)); i <= last; i++ {
		a.Charge(1)
		item := a.get(t, Int(i))
		if !isText(item) {
			a.Raise("invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		a.push(item)
	}
	return a.join(a.stack[at:], separator)
}

func maxKey(a Args) Value {
	t, highest := a.Table(1), 0.0
	for e, position := a.entryFrom(t, 0); !e.key.IsNil(); e, position = a.entryFrom(t, position) {
		highest = max(highest, e.key.number)
	}
	return Number(highest)
}

func insert(a Args) {
	t := a.Table(1)
	end := a.length(t) + 1
	switch a.Len() {
	case 2:
		a.set(t, Int(end), a.Get(2))
	case 3:
		position := a.Int(2)
		a.moveItems(t, position, position+1, end-position)
		a.set(t, Int(position), a.Get(3))
	default:
		a.Raise("wrong number of arguments to 'insert'")
	}
}

func remove(a Args) {
	t := a.Table(1)
	last := a.length(t)
	position := a.OptionalInt(2, last)
	if position < 1 || position > last {
		return
	}
	a.push(a.get(t, Int(position)))
	a.moveItems(t, position+1, position, last-position)
	a.set(t, Int(last), Nil)
}

// moveItems copies count items up or down the list.
func (s *State) moveItems(t *Table, from, to, count int) {
	for ; count > 0; count-- {
		if min(from, to) >= 1 && max(from, to)+count-1 <= len(t.array) {
			s.Charge(1 + count/8)
			copy(t.array[to-1:], t.array[from-1:from-1+count])
			return
		}
		s.Charge(2)
		if to > from {
			s.set(t, Int(to+count-1), s.get(t, Int(from+count-1)))
		} else {
			s.set(t, Int(to), s.get(t, Int(from)))
			from, to = from+1, to+1
		}
	}
}

func sort(a Args) {
	t := a.Table(1)
	if _, ok := a.Get(2).AsFunction(); !ok && !a.Get(2).IsNil() {
		a.wrongType(2, "function")
	}
	sorter{a.State, t, a.Get(2)}.sort(1, a.length(t))
}

// sorter is a quicksort around the median of three items. It is not stable, and it picks pivots and
// exchanges items in Lua 5.1's order so that equal items end up where they do there.
type sorter struct {
	*State
	list  *Table
	order Value // nil for <
}

func (q sorter) item(i int) Value { return q.get(q.list, Int(i)) }

func (q sorter) before(a, b Value) bool {
	q.Charge(2)
	if q.order.IsNil() {
		return q.less(a, b, false)
	}
	return q.Call(q.order, a, b).truthy()
}

func (q sorter) swap(i, j int) {
	q.Charge(2)
	a, b := q.item(i), q.item(j)
	q.set(q.list, Int(i), b)
	q.set(q.list, Int(j), a)
}

// putInOrder swaps two items if the later belongs before the earlier.
func (q sorter) putInOrder(earlier, later int) (swapped bool) {
	swapped = q.before(q.item(later), q.item(earlier))
	if swapped {
		q.swap(earlier, later)
	}
	return swapped
}

func (q sorter) sort(low, high int) {
	for low < high {
		q.putInOrder(low, high)
		middle := (low + high) / 2
		if middle > low && !q.putInOrder(low, middle) {
			q.putInOrder(middle, high)
		}
		if high-low <= 2 {
			return
		}
		// Recursing into the smaller part keeps the Go stack short.
		if pivot := q.partition(low, middle, high); pivot-low < high-pivot {
			q.sort(low, pivot-1)
			low = pivot + 1
		} else {
			q.sort(pivot+1, high)
			high = pivot - 1
		}
	}
}

// partition divides the items around the middle one, and returns where that ends up.
func (q sorter) partition(low, middle, high int) int {
	pivot := q.item(middle)
	q.swap(middle, high-1)
	up, down := low, high-1
	for {
		for up++; q.before(q.item(up), pivot); up++ {
			q.checkOrder(up <= high)
		}
		for down--; q.before(pivot, q.item(down)); down-- {
			q.checkOrder(down >= low)
		}
		if down < up {
			q.swap(high-1, up)
			return up
		}
		q.swap(up, down)
	}
}

func (q sorter) checkOrder(inRange bool) {
	if !inRange {
		q.Raise("invalid order function for sorting")
	}
}
