// Package filestore checks the files of Muster's streams before an embedded nats-server opens them.
//
// Left to itself, the server cuts a block off at its first bad record and takes a missing block
// for deleted messages. It reports neither to a client, and a cluster copies such a gap to its
// other nodes. [Repair] leaves a stream in a state that the server and the service deal with safely.
package filestore

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Damage is what was found, and done, in one stream.
type Damage struct {
	Stream string
	// Findings name the files and what is wrong with them.
	Findings []string
	// Replicated says that the stream was cut back to before the damage, for the node to copy the rest from its peers.
	// Otherwise it keeps every record that can be read.
	Replicated bool
	// Originals is the folder with the blocks as they were, if any was changed.
	Originals string
}

// Repair checks every record of Muster's streams in a data folder, and returns the streams that were damaged.
// An unfinished last write is no damage. Encrypted and compressed blocks are left to the server.
func Repair(dataDir string) ([]Damage, error) {
	originals := filepath.Join(dataDir, "damaged", time.Now().UTC().Format("20060102T150405.000Z"))
	var damaged []Damage
	for _, dir := range folders(dataDir, "jetstream/*/streams/*") {
		if hasBadMeta(dir) {
			// The server would pass over the stream at every start. Once it is made again, it takes up its blocks.
			if err := os.Rename(filepath.Join(dir, metaFile), filepath.Join(dir, metaFile+".damaged")); err != nil {
				return nil, err
			}
			damaged = append(damaged, Damage{Stream: filepath.Base(dir), Findings: []string{"its settings in " + dir + " cannot be read, and are made anew"}})
			continue
		}
		s, isOurs := openStream(dir)
		if !isOurs {
			continue
		}
		s.originals = filepath.Join(originals, s.Name)
		damage, err := s.repair()
		if err != nil {
			return nil, fmt.Errorf("cannot check the files of %s: %w", s.Name, err)
		}
		if len(damage.Findings) > 0 {
			damaged = append(damaged, damage)
		}
	}
	return damaged, nil
}

// folders matches a pattern under a folder whose own name may hold any character.
func folders(dataDir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dataDir), pattern) // it fails only on a malformed pattern
	for i, path := range paths {
		paths[i] = filepath.Join(dataDir, path)
	}
	return paths
}

// stream is a stream's folder, and the part of its meta.inf that matters here.
type stream struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Replicas    int           `json:"num_replicas"`
	MaxAge      time.Duration `json:"max_age"`
	MaxBytes    int           `json:"max_bytes"`

	blockDir, originals string
}

const metaFile = "meta.inf"

// hasBadMeta reports whether a stream with one of Muster's names has settings that fail their checksum.
func hasBadMeta(dir string) bool {
	meta, err := os.ReadFile(filepath.Join(dir, metaFile))
	sum, _ := os.ReadFile(filepath.Join(dir, "meta.sum")) // a missing one does not match
	checksum := newChecksum(filepath.Base(dir))
	checksum.Write(meta)
	return err == nil && HasMustersName(filepath.Base(dir)) && string(sum) != hex.EncodeToString(checksum.Sum(nil))
}

func openStream(dir string) (s stream, isOurs bool) {
	meta, err := os.ReadFile(filepath.Join(dir, metaFile))
	if err != nil || json.Unmarshal(meta, &s) != nil {
		return s, false
	}
	s.blockDir = filepath.Join(dir, "msgs")
	return s, s.Name == filepath.Base(dir) && HasMustersName(s.Name) && strings.Contains(s.Description, "Muster")
}

// HasMustersName reports whether a stream is named as Muster's are, under any prefix.
func HasMustersName(name string) bool {
	return stream{Name: name}.isJournal() || stream{Name: name}.isEvents() || strings.HasSuffix(name, "_REGISTRY")
}

func (s stream) isJournal() bool { return strings.Contains(s.Name, "_JOURNAL_") }

func (s stream) isEvents() bool { return strings.HasSuffix(s.Name, "_EVENTS") && !s.isJournal() }

// firstBlockPath is a file with the index of an event stream's first block, when that was last looked at.
// Nothing else tells a first block that is lost from one that has expired.
func (s stream) firstBlockPath() string {
	return filepath.Join(filepath.Dir(s.blockDir), "muster.first-block")
}

func (s stream) blockPath(index int) string {
	return filepath.Join(s.blockDir, fmt.Sprint(index, ".blk"))
}

func (s stream) blockIndexes() (indexes []int) {
	for _, path := range folders(s.blockDir, "*.blk") {
		var index int
		if _, err := fmt.Sscanf(filepath.Base(path), "%d.blk", &index); err == nil {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return indexes
}

func (s stream) repair() (Damage, error) {
	indexes, found := s.blockIndexes(), newSurvey(s)
	for i, index := range indexes {
		data, err := os.ReadFile(s.blockPath(index))
		if err != nil {
			return Damage{}, err
		}
		if bytes.HasPrefix(data, compressedMagic) {
			return Damage{}, nil
		}
		found.add(index, readBlock(s.Name, index, data), i == len(indexes)-1)
	}
	faults := found.faults()

	damage := Damage{Stream: s.Name, Replicated: s.Replicas > 1}
	for _, f := range faults {
		damage.Findings = append(damage.Findings, f.text)
	}
	// The index would have the server skip its own check, and count messages that the blocks have lost as deleted.
	// A replica's blocks can be short with no sign of it, so that is never trusted.
	if damage.Replicated || found.isTorn || len(faults) > 0 {
		if err := os.Remove(filepath.Join(s.blockDir, "index.db")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return damage, err
		}
	}
	var err error
	if damage.Replicated {
		err = s.cutBack(indexes, faults)
	} else {
		err = s.salvage(faults)
	}
	if _, statErr := os.Stat(s.originals); statErr == nil {
		damage.Originals = s.originals
	}
	return damage, err
}

// cutBack drops all from the first fault on, last block first. The server replays or copies a replica's missing end, but not a gap.
func (s stream) cutBack(indexes []int, faults []fault) error {
	if len(faults) == 0 {
		return nil
	}
	for _, index := range slices.Backward(indexes) {
		if index < faults[0].block {
			break
		}
		keep := 0
		if index == faults[0].block {
			keep = faults[0].offset
		}
		if err := s.rewrite(index, func(data []byte) []byte { return data[:keep] }); err != nil {
			return err
		}
	}
	return nil
}

// salvage drops only what cannot be read. The gap stays in the stream, for the service to see at every start.
func (s stream) salvage(faults []fault) error {
	for _, f := range faults {
		if !f.isUnreadable {
			continue
		}
		if err := s.rewrite(f.block, func(data []byte) []byte { return readBlock(s.Name, f.block, data).salvage() }); err != nil {
			return err
		}
	}
	return nil
}

// rewrite replaces a block in one step, or removes it if nothing is kept, once it has saved a copy.
func (s stream) rewrite(index int, keep func([]byte) []byte) error {
	path := s.blockPath(index)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.originals, 0o700); err != nil {
		return err
	}
	original, kept := filepath.Join(s.originals, filepath.Base(path)), keep(data)
	if len(kept) == 0 {
		return os.Rename(path, original)
	}
	staged := filepath.Join(s.originals, "repaired")
	if err := errors.Join(writeSynced(original, data), writeSynced(staged, kept)); err != nil {
		return err
	}
	return os.Rename(staged, path)
}

func writeSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
