package codec

// room is the memory that the short cut reads into. Taken in bulk, it costs a batch few allocations, and none once it is reused.
type room struct {
	joins      supply[Join]
	leaves     supply[Leave]
	players    supply[Player]
	batchItems supply[BatchItem]
	numbers    supply[float64]
	wholes     supply[Whole]
	texts      supply[string]

	// Only replies and events have these.
	results     supply[BatchResult]
	states      supply[TicketState]
	matches     supply[Match]
	matchEvents supply[MatchEvent]
	obstacles   supply[Obstacle]
	teams       supply[Team]
	seats       supply[Seat]
	integers    supply[int64]
}

// noRoom is for writing, which takes nothing.
var noRoom room

// supply holds the values given out of its latest block.
type supply[T any] []T

// take returns n zero values, and never nil.
func (s *supply[T]) take(n int) []T {
	if cap(*s)-len(*s) < n || *s == nil {
		*s = make([]T, 0, max(n, 2*cap(*s)))
	}
	first := len(*s)
	*s = (*s)[:first+n]
	return (*s)[first : first+n : first+n]
}

func (s *supply[T]) reuse() {
	// mostKept covers a full batch. A larger block is the work of odd requests, and is not kept for their sake.
	const mostKept = 4 * MaxBatch
	if clear(*s); cap(*s) > mostKept {
		*s = nil
	}
	*s = (*s)[:0]
}
