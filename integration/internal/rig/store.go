package rig

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Blocks lists the files with a stream's messages, oldest first. The stream may be a pattern, and may name a raft log.
func Blocks(dataDir, stream string) []string {
	paths := Must(filepath.Glob(filepath.Join(dataDir, "jetstream", "*", "*", stream, "msgs", "*.blk")))
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return paths
}

// Damage is something that a disk or an operator does to a file.
type Damage func(tb testing.TB, path string)

// Edit is the damage that a function does to a file's bytes.
func Edit(change func([]byte) []byte) Damage {
	return func(tb testing.TB, path string) {
		tb.Helper()
		Check(tb, os.WriteFile(path, change(Must(os.ReadFile(path))), 0o600))
	}
}

// Damages are the kinds that lose data from a block, by name.
var Damages = map[string]Damage{
	"flipped": Edit(func(data []byte) []byte {
		if len(data) > 0 {
			data[len(data)/2] ^= 0x10
		}
		return data
	}),
	"halved": Edit(func(data []byte) []byte { return data[:len(data)/2] }),
	"deleted": func(tb testing.TB, path string) {
		tb.Helper()
		Check(tb, os.Remove(path))
	},
}

// CopyFolder returns a new temporary folder with a folder's files.
func CopyFolder(tb testing.TB, dir string) string {
	tb.Helper()
	copied := tb.TempDir()
	Check(tb, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}
