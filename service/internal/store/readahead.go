package store

import "runtime"

// A look-up of a new id, and the first read of a ticket that has waited, each go to main memory. In a tight loop the
// processor waits for many such reads at once, so this file reads ahead what is about to be used. It changes nothing.
// Without it the loop takes a quarter more CPU for a join to royale, which is a tenth more for the whole service.

// ExpectTicket notes an id for [Shard.ReadAhead].
func (s *Shard) ExpectTicket(id string) { s.index.expect(ticketID, id) }

// ExpectPlayer notes an id for [Shard.ReadAhead].
func (s *Shard) ExpectPlayer(id string) { s.index.expect(playerID, id) }

// ExpectTagged notes a live ticket for [Shard.ReadAhead].
func (s *Shard) ExpectTagged(tag Tag) { s.index.expectedTags = append(s.index.expectedTags, tag) }

func (x *index) expect(kind idKind, id string) {
	x.expectedHashes = append(x.expectedHashes, x.hash(kind, id))
}

// ReadAhead brings what is expected into the processor's cache.
func (s *Shard) ReadAhead() {
	const usualRun = 4 // a run of cells may reach into the next cache line
	x, sum := &s.index, 0
	cells, mask := x.table.cells, x.table.mask()
	for _, hash := range x.expectedHashes {
		sum += int(cells[hash&mask].tag + cells[(hash+usualRun)&mask].tag)
	}
	for _, tag := range x.expectedTags {
		t := s.Tagged(tag)
		sum += len(t.ID) + len(t.Places) + int(t.JoinedAt) + len(t.onePlayer[0].ID) + t.onePlace[0].slot
	}
	for _, tag := range x.expectedTags {
		packed := s.Tagged(tag).packed
		sum += int(packed[0] + packed[len(packed)-1])
	}
	runtime.KeepAlive(sum) // or the reads would be compiled away
	x.expectedHashes, x.expectedTags = x.expectedHashes[:0], x.expectedTags[:0]
}
