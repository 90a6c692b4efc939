package matcher

import (
	"iter"
	"math"
	"slices"
	"sort"
)

// blockSize trades the cost of shifting rungs in a block against that of shifting blocks.
// A ladder of manyBlocks lets them grow to twice the size, and one of twice as many to four times.
const blockSize, manyBlocks = 64, 2048

const mostSpareBlocks = 2 * mostSpare / blockSize

// ladder holds tickets in rating order, earlier first among equals.
type ladder struct {
	// No block is empty.
	blocks [][]rung
	// tops holds each block's highest rating.
	tops    []float64
	players int
	// recent is the block of the last search or removal. A match's tickets tend to be neighbours.
	recent int
	// spare holds emptied blocks of full size to use again.
	spare [][]rung
}

type rung struct {
	rating float64
	entry  *entry
}

// position is a rung's place, or one past either end of the ladder.
type position struct{ block, index int }

func (l *ladder) holds(p position) bool { return uint(p.block) < uint(len(l.blocks)) }

func (l *ladder) at(p position) rung { return l.blocks[p.block][p.index] }

func (l *ladder) above(p position) position {
	if p.index+1 < len(l.blocks[p.block]) {
		return position{p.block, p.index + 1}
	}
	return position{p.block + 1, 0}
}

func (l *ladder) below(p position) position {
	switch {
	case p.index > 0:
		return position{p.block, p.index - 1}
	case p.block > 0:
		return position{p.block - 1, len(l.blocks[p.block-1]) - 1}
	}
	return position{-1, 0}
}

// seek returns the position of the first rung at or above a rating.
func (l *ladder) seek(rating float64) position {
	b := countBelow(l.tops, rating, func(top float64) float64 { return top })
	if b == len(l.blocks) {
		return position{b, 0}
	}
	return position{b, countBelow(l.blocks[b], rating, func(r rung) float64 { return r.rating })}
}

// seekAbove returns the position of the first rung above a rating.
func (l *ladder) seekAbove(rating float64) position {
	return l.seek(math.Nextafter(rating, math.Inf(1)))
}

// countBelow searches by quarters: its probes neither wait for each other nor branch.
func countBelow[T any](sorted []T, rating float64, ratingOf func(T) float64) (count int) {
	n := len(sorted)
	for ; n > 3; n -= n / 4 * 3 {
		q := n / 4
		count += q * (oneIf(ratingOf(sorted[count+q]) < rating) + oneIf(ratingOf(sorted[count+2*q]) < rating) + oneIf(ratingOf(sorted[count+3*q]) < rating))
	}
	for _, last := range sorted[count : count+n] {
		count += oneIf(ratingOf(last) < rating)
	}
	return count
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// find returns the position that e has, or would have.
func (l *ladder) find(e *entry) position {
	p := l.seek(e.rating)
	if !l.holds(p) || l.at(p).rating > e.rating || l.spot(e, &p) {
		return p
	}
	reached := func(r rung) bool {
		return r.rating > e.rating || r.rating == e.rating && (r.entry == e || byAge(r.entry, e) > 0)
	}
	b := sort.Search(len(l.tops), func(i int) bool {
		return l.tops[i] > e.rating || l.tops[i] == e.rating && reached(l.blocks[i][len(l.blocks[i])-1])
	})
	if b == len(l.blocks) {
		return position{b, 0}
	}
	block := l.blocks[b]
	return position{b, sort.Search(len(block), func(i int) bool { return reached(block[i]) })}
}

// spot moves p on to e, if that is in the rest of p's block. It is quicker than comparing the ages of a few tickets.
func (l *ladder) spot(e *entry, p *position) bool {
	block := l.blocks[p.block]
	for i := p.index; i < len(block); i++ {
		if block[i].entry == e {
			p.index = i
			return true
		}
	}
	return false
}

// insert adds a ticket. Knowing that it is the latest of all saves comparing ages.
func (l *ladder) insert(e *entry, latest bool) {
	l.players += e.size()
	if len(l.blocks) == 0 {
		l.blocks, l.tops = append(l.blocks, []rung{{e.rating, e}}), append(l.tops, e.rating)
		return
	}
	var p position
	if latest {
		p = l.seekAbove(e.rating)
	} else {
		p = l.find(e)
	}
	if !l.holds(p) {
		p = position{p.block - 1, len(l.blocks[p.block-1])}
		l.tops[p.block] = e.rating
	}
	l.blocks[p.block] = append(l.blocks[p.block], rung{})
	block := l.blocks[p.block]
	copy(block[p.index+1:], block[p.index:])
	block[p.index] = rung{e.rating, e}
	if len(block) >= blockSize<<min(len(l.blocks)/manyBlocks, 2) {
		l.split(p.block)
	}
}

func (l *ladder) split(b int) {
	block := l.blocks[b]
	half := len(block) / 2
	upper := append(l.newBlock(len(block)), block[half:]...)
	clear(block[half:])
	l.blocks[b] = block[:half]
	l.blocks = slices.Insert(l.blocks, b+1, upper)
	l.tops = slices.Insert(l.tops, b, block[half-1].rating)
}

// remove takes tickets out, at one go where they follow each other on the ladder.
func (l *ladder) remove(tickets ...*entry) {
	for len(tickets) > 0 {
		p := position{block: l.recent}
		if !l.holds(p) || !l.spot(tickets[0], &p) {
			p = l.find(tickets[0])
		}
		rest, n := l.blocks[p.block][p.index:], 0
		for ; n < min(len(tickets), len(rest)) && rest[n].entry == tickets[n]; n++ {
			l.players -= tickets[n].size()
		}
		l.cut(p, n)
		tickets = tickets[n:]
	}
}

// cut removes n rungs of a block.
func (l *ladder) cut(p position, n int) {
	b := p.block
	block := slices.Delete(l.blocks[b], p.index, p.index+n)
	l.recent = b
	l.blocks[b] = block
	switch {
	case len(block) == 0:
		l.dropBlock(b)
	case b > 0 && len(l.blocks[b-1])+len(block) <= blockSize/4:
		// Nearly empty blocks would hold on to memory.
		l.blocks[b-1], l.tops[b-1] = append(l.blocks[b-1], block...), block[len(block)-1].rating
		l.dropBlock(b)
	case p.index == len(block):
		l.tops[b] = block[len(block)-1].rating
	}
}

func (l *ladder) newBlock(size int) (block []rung) {
	last := len(l.spare) - 1
	if last < 0 {
		return make([]rung, 0, size)
	}
	block, l.spare[last], l.spare = l.spare[last], nil, l.spare[:last]
	return block
}

func (l *ladder) dropBlock(b int) {
	if cap(l.blocks[b]) >= blockSize && len(l.spare) < mostSpareBlocks {
		l.spare = append(l.spare, emptied(l.blocks[b]))
	}
	l.blocks, l.tops = slices.Delete(l.blocks, b, b+1), slices.Delete(l.tops, b, b+1)
}

// up yields the rungs from p upwards. The ladder must not change meanwhile.
func (l *ladder) up(p position) iter.Seq[rung] {
	return func(yield func(rung) bool) {
		for ; l.holds(p) && yield(l.at(p)); p = l.above(p) { //nolint:revive // the loop's condition is its work
		}
	}
}

// outward yields the rungs on both sides of p, nearest to a rating first.
func (l *ladder) outward(p position, rating float64) iter.Seq[rung] {
	return func(yield func(rung) bool) {
		for low, high := l.below(p), p; l.holds(low) || l.holds(high); {
			var next rung
			if !l.holds(high) || l.holds(low) && rating-l.at(low).rating <= l.at(high).rating-rating {
				next, low = l.at(low), l.below(low)
			} else {
				next, high = l.at(high), l.above(high)
			}
			if !yield(next) {
				return
			}
		}
	}
}
