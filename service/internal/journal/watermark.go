package journal

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"time"

	"github.com/muster/muster/service/internal/coder"
)

// Watermark is how far a journal is known to have got. A stream that has lost its end looks whole,
// so the watermark is kept elsewhere, and a journal that ends before it is damaged.
type Watermark struct {
	// Generation counts the recoveries from damage. Each makes the earlier watermarks void.
	Generation uint64
	// Sequence is that of the last entry that changed the state, and Events that of the last with durable events.
	Sequence, Events uint64
}

// RaisedTo returns the higher of two watermarks.
func (w Watermark) RaisedTo(other Watermark) Watermark {
	switch {
	case other.Generation > w.Generation:
		return other
	case other.Generation < w.Generation:
		return w
	}
	return Watermark{w.Generation, max(w.Sequence, other.Sequence), max(w.Events, other.Events)}
}

// maxCopyBytes bounds the entry that is saved with the watermark, so that saving stays cheap beside an fsync.
const maxCopyBytes = 64 << 10

// savedWatermark is what the watermark's file holds, after a checksum and a length.
type savedWatermark struct {
	Watermark
	// message is the entry at the watermark, if this process wrote it and it is small.
	message []byte
}

func (s *savedWatermark) code(c *coder.Coder) {
	coder.Number(c, &s.Generation)
	coder.Number(c, &s.Sequence)
	coder.Number(c, &s.Events)
	coder.Bytes(c, &s.message)
}

// watermarkKeeper holds the highest watermark that this process knows of.
type watermarkKeeper struct {
	mu      sync.Mutex
	highest Watermark

	file *os.File
	// saved is what the file holds. Its message is kept only if an earlier process wrote it.
	saved   savedWatermark
	encoded []byte
}

// Watermark is the highest that this process has appended, read or been told of.
func (j *Journal) Watermark() Watermark { return j.watermark.raise(Watermark{}) }

// RaiseWatermark takes in one that was kept elsewhere.
func (j *Journal) RaiseWatermark(to Watermark) { j.watermark.raise(to) }

func (k *watermarkKeeper) raise(to Watermark) Watermark {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.highest = k.highest.RaisedTo(to)
	return k.highest
}

// note raises the watermark to a stored entry, and reports whether that is one whose loss would matter.
func (k *watermarkKeeper) note(entry *Entry, sequence uint64) bool {
	if len(entry.Records) == 0 && entry.recovery == nil {
		return false
	}
	mark := Watermark{Generation: entry.generation, Sequence: sequence}
	if entry.HasEvents {
		mark.Events = sequence
	}
	k.raise(mark)
	return true
}

const watermarkPrefixBytes = 8

// OpenWatermark keeps the watermark in a file too, until the returned file is closed. It is written
// after each append and never synced: after a crash it is exact, and after a power cut it may only be too low.
func (j *Journal) OpenWatermark(path string) (io.Closer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	j.watermark.file, j.watermark.saved = file, decodeWatermark(data)
	j.watermark.raise(j.watermark.saved.Watermark)
	return file, nil
}

// decodeWatermark returns none for a file that is new or torn.
func decodeWatermark(data []byte) (saved savedWatermark) {
	if len(data) < watermarkPrefixBytes {
		return saved
	}
	checksum, length, body := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:]), data[watermarkPrefixBytes:]
	if uint64(length) <= uint64(len(body)) && crc32.ChecksumIEEE(body[:length]) == checksum {
		c := coder.Reader(coder.Version, body[:length])
		saved.code(&c)
	}
	return saved
}

// save writes the watermark if it has risen, with any message that holds the whole entry at it.
func (k *watermarkKeeper) save(message []byte) {
	next := savedWatermark{Watermark: k.raise(Watermark{})}
	if k.file == nil || next.Watermark == k.saved.Watermark {
		return
	}
	k.saved = next
	if len(message) <= maxCopyBytes {
		next.message = message
	}
	c := coder.Coder{Data: append(k.encoded[:0], make([]byte, watermarkPrefixBytes)...)}
	next.code(&c)
	k.encoded = c.Data
	body := c.Data[watermarkPrefixBytes:]
	binary.LittleEndian.PutUint32(c.Data, crc32.ChecksumIEEE(body))
	binary.LittleEndian.PutUint32(c.Data[4:], uint32(len(body)))
	_, _ = k.file.WriteAt(c.Data, 0) // a full disk only leaves the watermark lower
}

// RestoreLastEntry appends the entry that was saved with the watermark, if the journal ends just before it,
// and reports whether it did. The replica reads it as it would any other.
func (r *Replica) RestoreLastEntry(ctx context.Context, timeout time.Duration) (bool, error) {
	j := r.journal
	saved := j.watermark.saved
	if len(saved.message) == 0 || r.Shard == nil || saved.Generation != j.generation || saved.Sequence != j.last+1 {
		return false, nil
	}
	var entry Entry
	c := coder.Reader(coder.Version, saved.message[1:])
	entry.code(&c)
	if err := j.publish(ctx, j.message(&entry, saved.message), timeout); err != nil {
		return false, fmt.Errorf("restore the last entry: %w", err)
	}
	j.last = saved.Sequence - 1
	return true, nil
}
