package filestore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"time"

	"github.com/minio/highwayhash"
)

// A block is a file of records, each laid out as
//
//	length(4) sequence(8) time(8) subject length(2) subject [header length(4) header] body checksum(8)
//
// The checksum covers all but the lengths.
const (
	prefixBytes   = 22
	checksumBytes = 8

	// hasHeaderBit is set in the length.
	hasHeaderBit = 1 << 31
	// These are set in the sequence. An erased record holds a place, and a tombstone deletes an earlier record.
	erasedBit    = 1 << 63
	tombstoneBit = 1 << 62
	// maxSequence is beyond any real stream. It spares the search for the next record most checksums.
	maxSequence = 1 << 48
)

// compressedMagic starts a block that an operator has had compressed.
var compressedMagic = []byte("cmp")

type record struct {
	offset                int
	bytes, header         []byte
	sequence              uint64
	stored                time.Time
	isErased, isTombstone bool
}

// block is what can be read of a block file.
type block struct {
	records []record
	// wholeBytes is the length of the part before the first unreadable byte, and badBytes counts all of those.
	wholeBytes, badBytes int
}

// newChecksum is the server's, which is keyed by the name of what it covers.
func newChecksum(name string) hash.Hash64 {
	key := sha256.Sum256([]byte(name))
	checksum, _ := highwayhash.New64(key[:]) // it fails only on a key of another size
	return checksum
}

// readBlock goes on past unreadable bytes to the next whole record, where nats-server would drop the rest of the file.
func readBlock(stream string, index int, data []byte) block {
	checksum := newChecksum(fmt.Sprint(stream, "-", index))
	var b block
	for offset := 0; offset < len(data); {
		r, isWhole := readRecord(data[offset:], checksum)
		if !isWhole {
			offset++
			b.badBytes++
			continue
		}
		r.offset = offset
		b.records = append(b.records, r)
		offset += len(r.bytes)
		if b.badBytes == 0 {
			b.wholeBytes = offset
		}
	}
	return b
}

func readRecord(data []byte, checksum hash.Hash64) (r record, isWhole bool) {
	if len(data) < prefixBytes+checksumBytes {
		return r, false
	}
	le := binary.LittleEndian
	length, sequence := int(le.Uint32(data)&^hasHeaderBit), le.Uint64(data[4:])
	subjectEnd, bodyEnd := prefixBytes+int(le.Uint16(data[20:])), length-checksumBytes
	r.sequence, r.isErased, r.isTombstone = sequence&^(erasedBit|tombstoneBit), sequence&erasedBit != 0, sequence&tombstoneBit != 0
	if length > len(data) || subjectEnd > bodyEnd || r.sequence > maxSequence {
		return r, false
	}
	content := data[subjectEnd:bodyEnd]
	if le.Uint32(data)&hasHeaderBit != 0 {
		r.header, content, isWhole = splitHeader(content)
		if !isWhole {
			return r, false
		}
	}
	checksum.Reset()
	checksum.Write(data[4:20])
	checksum.Write(data[prefixBytes:subjectEnd])
	checksum.Write(content)
	r.bytes, r.stored = data[:length], time.Unix(0, int64(le.Uint64(data[12:])))
	return r, checksum.Sum64() == le.Uint64(data[bodyEnd:])
}

// splitHeader returns the header, and the header with the body. A wrong length shows in where the header ends.
func splitHeader(data []byte) (header, content []byte, isWhole bool) {
	const lengthBytes = 4
	if len(data) < lengthBytes {
		return nil, nil, false
	}
	length, content := uint64(binary.LittleEndian.Uint32(data)), data[lengthBytes:]
	if length > uint64(len(content)) {
		return nil, nil, false
	}
	return content[:length], content, bytes.HasSuffix(content[:length], []byte("\r\n\r\n"))
}

// isTorn reports whether the unreadable bytes all come after the last whole record, as those of an unfinished write do.
func (b block) isTorn() bool {
	return b.badBytes > 0 && (len(b.records) == 0 || b.records[len(b.records)-1].offset < b.wholeBytes)
}

// salvage returns the block without its unreadable bytes.
func (b block) salvage() (data []byte) {
	for _, r := range b.records {
		data = append(data, r.bytes...)
	}
	return data
}

func (r record) hasHeader(start string) bool { return bytes.Contains(r.header, []byte("\r\n"+start)) }
