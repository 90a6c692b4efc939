package model

// IDFilter tells of most players at a glance that they are not on a list. It halves the time of a large match of tickets that avoid many.
type IDFilter [8]uint64

// NewIDFilter returns the filter of some players' ids.
func NewIDFilter(ids []string) *IDFilter {
	f := new(IDFilter)
	for _, id := range ids {
		word, bit := f.place(id)
		*word |= bit
	}
	return f
}

// MayHold reports false if none of a ticket's players is on the list.
func (f *IDFilter) MayHold(e *Entry) bool {
	for i := range e.Size() {
		if word, bit := f.place(e.PlayerID(i)); *word&bit != 0 {
			return true
		}
	}
	return false
}

func (f *IDFilter) place(id string) (word *uint64, bit uint64) {
	const wordBits = 64
	h := Hash(0).WithText(id)
	return &f[h/wordBits%Hash(len(f))], 1 << (h % wordBits)
}
