package config

import (
	"context"
	"errors"
	"maps"
	"os"
	"time"
)

// A change is loaded once two polls in a row agree, so a file is not caught while it is written.
// Comparing content, unlike file events, sees through renames, swapped symlinks and network mounts.
const (
	pollEvery    = 400 * time.Millisecond
	confirmAfter = 150 * time.Millisecond
)

// Watch loads the config again whenever its file or one of its scripts differs from what was last
// read, and whenever reload delivers, and hands each result to changed. loaded must come from
// [Load]; an edit made since then counts as a change. Watch blocks until ctx ends, then returns nil.
func Watch(ctx context.Context, loaded *Config, reload <-chan os.Signal, changed func(*Config, error)) error {
	if loaded.path == "" {
		return errors.New("config: only a config that was loaded from a file can be watched")
	}
	read, polled := loaded.sources, loaded.sources
	for {
		pause := pollEvery
		if !maps.Equal(polled, read) {
			pause = confirmAfter
		}
		select {
		case <-ctx.Done():
			return nil
		case <-reload:
		case <-time.After(pause):
			before := polled
			polled = read.reread()
			if maps.Equal(polled, read) || !maps.Equal(polled, before) {
				continue
			}
		}
		read = sources{}
		changed(load(loaded.path, read))
		polled = read
	}
}

// sources holds, by path, what some files held when they were first read.
type sources map[string]source

type source struct{ text, failure string }

// add reads a file and notes its content, or why it has none.
func (s sources) add(path string) ([]byte, error) {
	text, err := readFile(path)
	if _, known := s[path]; !known {
		found := source{text: string(text)}
		if err != nil {
			found.failure = err.Error()
		}
		s[path] = found
	}
	return text, err
}

func (s sources) reread() sources {
	now := make(sources, len(s))
	for path := range s {
		_, _ = now.add(path) // a failure is noted like content
	}
	return now
}
