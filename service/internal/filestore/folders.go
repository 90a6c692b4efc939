package filestore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// timeStep is how coarse a folder's modification time may be. A change this soon after another may not move it.
const timeStep = 20 * time.Millisecond

// Folders syncs the folders that hold blocks. nats-server syncs a new block's bytes before it acknowledges
// them, but the folder's entry for it only minutes later, so on some file systems a power cut loses the block.
type Folders struct {
	DataDir string

	mu sync.Mutex
	// synced holds each folder's modification time, as of its last sync.
	synced map[string]time.Time
}

// Find looks for the folders of streams and of their raft logs.
func (f *Folders) Find() {
	found := append(folders(f.DataDir, "jetstream/*/streams/*/msgs"), folders(f.DataDir, "jetstream/*/_js_/*/msgs")...)
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.synced
	f.synced = make(map[string]time.Time, len(found))
	for _, dir := range found {
		f.synced[dir] = known[dir]
	}
}

// Sync syncs the folders that have changed, and notes the first block of an event stream. It costs a stat of each of the others.
func (f *Folders) Sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for dir, synced := range f.synced {
		info, err := os.Stat(dir)
		if err != nil || info.ModTime().Equal(synced) {
			continue
		}
		isSettled := time.Since(info.ModTime()).Abs() > timeStep
		if err := syncFolder(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		noteFirstBlock(dir)
		if isSettled {
			f.synced[dir] = info.ModTime()
		}
	}
	return nil
}

func noteFirstBlock(blockDir string) {
	s, isOurs := openStream(filepath.Dir(blockDir))
	if !isOurs || !s.isEvents() {
		return
	}
	if indexes := s.blockIndexes(); len(indexes) > 0 {
		_ = os.WriteFile(s.firstBlockPath(), []byte(strconv.Itoa(indexes[0])), 0o600) // without it, a loss only goes unseen
	}
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" { // it cannot sync a folder
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
