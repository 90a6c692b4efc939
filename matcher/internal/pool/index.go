package pool

import (
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// blockSize trades the cost of shifting items in a block against that of shifting blocks.
// An index of manyBlocks lets them grow to twice the size, and one of twice as many to four times.
const blockSize, manyBlocks = 64, 2048

// Index holds tickets in order of rating, earlier first among equals. It is a sorted list cut into blocks.
type Index struct {
	Players int
	// No block is empty. tops holds each block's highest rating.
	blocks [][]Item
	tops   []float64
}

// Item is a ticket in an index, with what a search reads of every one that it passes.
type Item struct {
	Rating float64
	Joined time.Duration
	Entry  *model.Entry
}

// ItemOf returns a ticket's item.
func ItemOf(e *model.Entry) Item { return Item{e.Rating, e.Place.Joined, e} }

// Position is an item's place, or one past either end of the index. It is valid until the index changes.
type Position struct{ block, index int }

// Holds reports whether there is an item at a position.
func (x *Index) Holds(p Position) bool { return uint(p.block) < uint(len(x.blocks)) }

// At returns the item at a position.
func (x *Index) At(p Position) *Item { return &x.blocks[p.block][p.index] }

// Above returns the next position.
func (x *Index) Above(p Position) Position {
	if p.index+1 < len(x.blocks[p.block]) {
		return Position{p.block, p.index + 1}
	}
	return Position{p.block + 1, 0}
}

// Below returns the previous position.
func (x *Index) Below(p Position) Position {
	switch {
	case p.index > 0:
		return Position{p.block, p.index - 1}
	case p.block > 0:
		return Position{p.block - 1, len(x.blocks[p.block-1]) - 1}
	}
	return Position{-1, 0}
}

// Next returns the position above or below.
func (x *Index) Next(p Position, up bool) Position {
	if up {
		return x.Above(p)
	}
	return x.Below(p)
}

// Seek returns the position of the first item at or above a rating.
func (x *Index) Seek(rating float64) Position {
	b := x.blocksBelow(rating)
	if b == len(x.blocks) {
		return Position{b, 0}
	}
	return Position{b, countBelow(x.blocks[b], rating, func(item *Item) float64 { return item.Rating })}
}

// SeekAbove returns the position of the first item above a rating.
func (x *Index) SeekAbove(rating float64) Position {
	return x.Seek(math.Nextafter(rating, math.Inf(1)))
}

// countBelow is a binary search that does not branch on what it finds.
func countBelow[T any](sorted []T, rating float64, ratingOf func(*T) float64) (count int) {
	for n := len(sorted); n > 0; n /= 2 {
		half, below := int(uint(n+1)/2), 0
		if ratingOf(&sorted[count+half-1]) < rating {
			below = 1
		}
		count += half & -below
	}
	return count
}

// Find returns the position that a ticket has, or would have.
func (x *Index) Find(e *model.Entry) Position {
	p := x.Seek(e.Rating)
	if !x.Holds(p) || x.At(p).Rating > e.Rating {
		return p
	}
	// Comparing pointers is quicker than comparing ages, which are in other cache lines.
	if i := slices.IndexFunc(x.blocks[p.block][p.index:], func(item Item) bool { return item.Entry == e }); i >= 0 {
		return Position{p.block, p.index + i}
	}
	reached := func(item *Item) bool {
		return item.Rating > e.Rating || item.Rating == e.Rating && !item.Entry.Before(e)
	}
	b := sort.Search(len(x.tops), func(i int) bool { return reached(&x.blocks[i][len(x.blocks[i])-1]) })
	if b == len(x.blocks) {
		return Position{b, 0}
	}
	return Position{b, sort.Search(len(x.blocks[b]), func(i int) bool { return reached(&x.blocks[b][i]) })}
}

// Around returns the positions next to a ticket, below and above, whether or not it is in the index.
func (x *Index) Around(e *model.Entry) (below, above Position) {
	p := x.Find(e)
	return x.Below(p), x.Past(p, e)
}

// Past returns the position above a ticket, given the one that [Index.Find] returns for it.
func (x *Index) Past(p Position, e *model.Entry) Position {
	if x.Holds(p) && x.At(p).Entry == e {
		return x.Above(p)
	}
	return p
}

// Back returns the position n items below another, or the lowest if there are fewer, and how many it has passed.
func (x *Index) Back(p Position, n int) (_ Position, passed int) {
	for p.block > 0 && passed+p.index < n {
		passed, p = passed+p.index, Position{p.block - 1, len(x.blocks[p.block-1])}
	}
	more := min(p.index, n-passed)
	return Position{p.block, p.index - more}, passed + more
}

// AppendFrom appends up to n items from a position upwards.
func (x *Index) AppendFrom(items []Item, p Position, n int) []Item {
	for ; n > 0 && x.Holds(p); p = (Position{p.block + 1, 0}) {
		rest := x.blocks[p.block][p.index:]
		items, n = append(items, rest[:min(n, len(rest))]...), n-len(rest)
	}
	return items
}

// insert adds a ticket. Knowing that it is the latest of all saves comparing ages.
func (x *Index) insert(e *model.Entry, latest bool) { x.insertInto(x.blockFor(e, latest), e, latest) }

// blockFor returns the block in which a ticket belongs, or -1 in an empty index.
func (x *Index) blockFor(e *model.Entry, latest bool) int {
	if latest {
		return min(x.blocksBelow(math.Nextafter(e.Rating, math.Inf(1))), len(x.blocks)-1)
	}
	return min(x.Find(e).block, len(x.blocks)-1)
}

func (x *Index) insertInto(b int, e *model.Entry, latest bool) {
	x.Players += e.Size()
	if b < 0 {
		x.blocks, x.tops = append(x.blocks, []Item{ItemOf(e)}), append(x.tops, e.Rating)
		return
	}
	block, item := x.blocks[b], ItemOf(e)
	block = append(block, item)
	i := len(block) - 1
	for ; i > 0 && block[i-1].Rating > item.Rating; i-- {
		block[i] = block[i-1]
	}
	for ; !latest && i > 0 && block[i-1].Rating == item.Rating && e.Before(block[i-1].Entry); i-- {
		block[i] = block[i-1]
	}
	block[i] = item
	x.blocks[b], x.tops[b] = block, block[len(block)-1].Rating
	if len(block) >= blockSize<<min(len(x.blocks)/manyBlocks, 2) {
		x.split(b)
	}
}

func (x *Index) blocksBelow(rating float64) int {
	return countBelow(x.tops, rating, func(top *float64) float64 { return *top })
}

func (x *Index) split(b int) {
	block := x.blocks[b]
	half := len(block) / 2
	upper := append(make([]Item, 0, len(block)), block[half:]...)
	clear(block[half:])
	x.blocks[b] = block[:half]
	x.blocks, x.tops = slices.Insert(x.blocks, b+1, upper), slices.Insert(x.tops, b, block[half-1].Rating)
}

func (x *Index) remove(e *model.Entry) { x.removeRun([]*model.Entry{e}) }

// removeRun takes out the first of some tickets, and as many of the next as follow it in its block.
// It returns their number, and the tickets that stood below and above them, which may be nil.
func (x *Index) removeRun(tickets []*model.Entry) (n int, beside [2]*model.Entry) {
	p := x.Find(tickets[0])
	for rest := x.blocks[p.block][p.index:]; n < min(len(tickets), len(rest)) && rest[n].Entry == tickets[n]; n++ {
		x.Players -= tickets[n].Size()
	}
	for side, next := range [...]Position{x.Below(p), x.Above(Position{p.block, p.index + n - 1})} {
		if x.Holds(next) {
			beside[side] = x.At(next).Entry
		}
	}
	x.cut(p, n)
	return n, beside
}

// cut removes n items of a block.
func (x *Index) cut(p Position, n int) {
	b := p.block
	block := slices.Delete(x.blocks[b], p.index, p.index+n)
	x.blocks[b] = block
	switch {
	case len(block) == 0:
		x.dropBlock(b)
	case b > 0 && len(x.blocks[b-1])+len(block) <= blockSize/4:
		// Nearly empty blocks would hold on to memory.
		x.blocks[b-1], x.tops[b-1] = append(x.blocks[b-1], block...), block[len(block)-1].Rating
		x.dropBlock(b)
	default:
		x.tops[b] = block[len(block)-1].Rating
	}
}

func (x *Index) dropBlock(b int) {
	x.blocks, x.tops = slices.Delete(x.blocks, b, b+1), slices.Delete(x.tops, b, b+1)
}

// From yields the items from a position upwards. The zero Position is the lowest.
func (x *Index) From(p Position) iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for x.Holds(p) && yield(x.At(p)) {
			p = x.Above(p)
		}
	}
}

// Bounds returns the lowest rating and the highest, of an index that is not empty.
func (x *Index) Bounds() (low, high float64) { return x.blocks[0][0].Rating, x.tops[len(x.tops)-1] }

// Middle returns a rating near the median, of an index that is not empty.
func (x *Index) Middle() float64 {
	block := x.blocks[len(x.blocks)/2]
	return block[len(block)/2].Rating
}

// Between counts the tickets from one position up to another.
func (x *Index) Between(from, to Position) int {
	count := to.index - from.index
	for _, block := range x.blocks[from.block:to.block] {
		count += len(block)
	}
	return count
}
