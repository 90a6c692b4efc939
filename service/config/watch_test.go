package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// watched is a config file under Watch, on a virtual clock.
type watched struct {
	t       *testing.T
	reload  chan os.Signal
	results chan string
}

// watch loads path, calls meanwhile, and then starts to watch.
func watch(t *testing.T, path string, meanwhile func()) watched {
	t.Helper()
	loaded, err := Load(path)
	must(t, err)
	meanwhile()
	w := watched{t, make(chan os.Signal), make(chan string, 100)}
	go func() {
		assertEqual(t, nil, Watch(t.Context(), loaded, w.reload, func(cfg *Config, err error) {
			if err != nil {
				w.results <- err.Error()
				return
			}
			rules := cfg.Queues["duel"].Rules
			if rules.Script != nil {
				w.results <- fmt.Sprintf("%+v", rules.Script.Defines())
				return
			}
			w.results <- "tick " + rules.Tick.String()
		}))
	}()
	return w
}

// expect waits a second for results that hold the given texts, and a minute more for any others.
func (w watched) expect(texts ...string) {
	w.t.Helper()
	time.Sleep(time.Second)
	for _, want := range texts {
		if len(w.results) == 0 {
			w.t.Fatalf("no %q within a second", want)
		}
		if got := <-w.results; !strings.Contains(got, want) {
			w.t.Fatalf("got %q, want %q", got, want)
		}
	}
	time.Sleep(time.Minute)
	if len(w.results) > 0 {
		w.t.Fatalf("needless reload: %s", <-w.results)
	}
}

func TestWatchFollowsTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "muster.yaml")
		write(t, path, duelWith("tick: 1s"))
		w := watch(t, path, func() { write(t, path, duelWith("tick: 2s")) })
		w.expect("tick 2s")

		write(t, path, duelWith("tick: 2s"))
		w.expect()
		w.reload <- syscall.SIGHUP
		w.expect("tick 2s")

		write(t, path+".new", duelWith("tick: 3s"))
		must(t, os.Rename(path+".new", path))
		w.expect("tick 3s")

		write(t, path, duelWith("tick: 4"))
		w.expect("muster.yaml:5: queues.duel.tick")
		must(t, os.Remove(path))
		w.expect("open " + path)
		write(t, path, duelWith("tick: 3s"))
		w.expect("tick 3s")
	})
}

func TestWatchWaitsForAWriterToFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "muster.yaml")
		write(t, path, duelWith("tick: 1s"))
		w := watch(t, path, func() {})
		whole := duelWith("tick: 2s\n    state: open")
		for length := range len(whole) + 1 {
			write(t, path, whole[:length])
			time.Sleep(confirmAfter - time.Millisecond)
		}
		w.expect("tick 2s")
	})
}

func TestWatchFollowsScripts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		path := filepath.Join(folder, "muster.yaml")
		write(t, path, duelWith("script: a.lua"))
		write(t, filepath.Join(folder, "a.lua"), "function score() return 1 end")
		w := watch(t, path, func() { write(t, filepath.Join(folder, "a.lua"), "function elo() return 1 end") })
		w.expect("WinChance:true")

		write(t, path, duelWith("script: rules/b.lua"))
		w.expect("b.lua")
		write(t, filepath.Join(folder, "rules", "b.lua"), "\nfunction match( return end")
		w.expect("b.lua:2")
		write(t, filepath.Join(folder, "rules", "b.lua"), "function match() return true end")
		w.expect("Allows:true")
		write(t, filepath.Join(folder, "a.lua"), "no longer used")
		w.expect()
	})
}

func TestWatchFollowsAConfigMap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Chdir(t.TempDir())
		publish := func(version, script string) {
			write(t, filepath.Join(version, "muster.yaml"), duelWith("script: a.lua"))
			write(t, filepath.Join(version, "a.lua"), script)
			must(t, os.Symlink(version, "..data_tmp"))
			must(t, os.Rename("..data_tmp", "..data"))
		}
		publish("..1", "function score() return 1 end")
		must(t, os.Symlink("..data/muster.yaml", "muster.yaml"))
		must(t, os.Symlink("..data/a.lua", "a.lua"))
		w := watch(t, "muster.yaml", func() {})
		w.expect()
		publish("..2", "function elo() return 1 end")
		must(t, os.RemoveAll("..1"))
		w.expect("WinChance:true")
	})
}

func TestWatchNeedsAFile(t *testing.T) {
	if err := Watch(context.Background(), Builtin(), nil, nil); err == nil {
		t.Error("the built-in config has no file to watch")
	}
}
