package main

import (
	"fmt"
	"os"
	"time"
)

// progress shows on standard error how far a long run has come: in place on a terminal, else a line now and then.
type progress struct {
	task     string
	next     time.Time
	terminal bool
	shown    bool
}

func newProgress(task string) *progress {
	const quietStart = 2 * time.Second
	stderr, err := os.Stderr.Stat()
	return &progress{task: task, next: time.Now().Add(quietStart), terminal: err == nil && stderr.Mode()&os.ModeCharDevice != 0}
}

func (p *progress) show(done float64) {
	if time.Now().Before(p.next) {
		return
	}
	format, pause := "%s: %.0f%%\n", 5*time.Second
	if p.terminal {
		format, pause = "\r%s: %.0f%%", 200*time.Millisecond
	}
	fmt.Fprintf(os.Stderr, format, p.task, 100*done)
	p.next, p.shown = time.Now().Add(pause), true
}

func (p *progress) clear() {
	if p.shown && p.terminal {
		fmt.Fprintf(os.Stderr, "\r%*s\r", len(p.task+": 100%"), "")
	}
}
