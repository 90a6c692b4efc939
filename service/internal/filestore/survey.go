package filestore

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/service/internal/coder"
)

// fault is a place from which a stream is not whole.
type fault struct {
	block, offset int
	text          string
	// isUnreadable tells bytes that are wrong from messages that are missing.
	isUnreadable bool
	// missing is the first sequence of a gap between two blocks.
	missing uint64
}

// survey looks at a stream's blocks in order.
type survey struct {
	stream
	found         []fault
	blocks, bytes int
	// firstBlock is the index of the first block, and firstStored the time of the first message.
	firstBlock  int
	firstStored time.Time
	// first and last are the sequences of the messages so far.
	first, last uint64
	deleted     map[uint64]bool
	// isTorn is set if the last block ends in an unfinished write.
	isTorn bool
	// A trimmed journal holds a whole snapshot. The oldest format does not mark them.
	hasSnapshotFirst, hasSnapshot bool
}

func newSurvey(s stream) *survey { return &survey{stream: s, deleted: map[uint64]bool{}} }

func (s *survey) add(index int, b block, isLast bool) {
	s.blocks, s.bytes, s.firstBlock = s.blocks+1, s.bytes+b.wholeBytes, cmp.Or(s.firstBlock, index)
	isBlocksFirst := true
	for _, r := range b.records {
		if r.isTombstone {
			s.deleted[r.sequence] = true
			continue
		}
		// Gaps within a block, or before an erased record, are the server's own doing.
		if isBlocksFirst && s.last > 0 && r.sequence > s.last+1 && !r.isErased {
			text := fmt.Sprintf("messages %d to %d are missing before %s", s.last+1, r.sequence-1, s.blockPath(index))
			s.found = append(s.found, fault{block: index, text: text, missing: s.last + 1})
		}
		if s.first == 0 {
			s.firstStored = r.stored
		}
		isBlocksFirst = false
		s.first, s.last = cmp.Or(s.first, r.sequence), max(s.last, r.sequence)
		if s.isJournal() && !s.hasSnapshot {
			s.noteSnapshot(r)
		}
	}
	s.isTorn = isLast && b.isTorn()
	if b.badBytes > 0 && !s.isTorn {
		text := fmt.Sprintf("%d bytes cannot be read in %s, from byte %d", b.badBytes, s.blockPath(index), b.wholeBytes)
		s.found = append(s.found, fault{block: index, offset: b.wholeBytes, text: text, isUnreadable: true})
	}
}

var oldestFormat = fmt.Sprintf("%s: %d\r", coder.FormatHeader, coder.OldestVersion)

func (s *survey) noteSnapshot(r record) {
	s.hasSnapshotFirst = s.hasSnapshotFirst || r.hasHeader(coder.SnapshotFirstHeader)
	s.hasSnapshot = s.hasSnapshotFirst && r.hasHeader(coder.SnapshotLastHeader) || r.hasHeader(oldestFormat)
}

// faults lists them in the order of the stream.
func (s *survey) faults() []fault {
	faults := slices.DeleteFunc(s.found, func(f fault) bool { return f.missing > 0 && s.deleted[f.missing] })
	switch {
	case s.blocks == 0 && s.Replicas <= 1: // the server makes the first block with the stream
		return []fault{{text: s.blockDir + " holds no block"}}
	case s.isJournal() && s.first > 1 && !s.hasSnapshot:
		return slices.Insert(faults, 0, fault{text: fmt.Sprintf("messages before %d are missing in %s, and no whole snapshot follows", s.first, s.blockDir)})
	case s.isEvents() && s.hasLostFirstBlock():
		return slices.Insert(faults, 0, fault{text: "the blocks before " + s.blockPath(s.firstBlock) + " are missing"})
	}
	return faults
}

// hasLostFirstBlock is false if the stream's limits could have dropped the block just before a crash.
func (s *survey) hasLostFirstBlock() bool {
	noted, _ := os.ReadFile(s.firstBlockPath())
	index, err := strconv.Atoi(string(noted))
	isAtAge := s.MaxAge > 0 && time.Since(s.firstStored) > s.MaxAge-time.Minute
	isAtSize := s.MaxBytes > 0 && s.bytes > s.MaxBytes/2
	return err == nil && index < s.firstBlock && s.first > 0 && !isAtAge && !isAtSize
}
