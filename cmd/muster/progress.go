package main

import (
	"fmt"
	"os"
	"time"
)

// progress shows on standard error how far a long run has come: in place on a terminal, else a line now and then.
type progress struct {
	task string
	next time.Time
	// inPlace says that standard error is a terminal, and shared that standard output is one too.
	inPlace, shared bool
	shown           bool
}

func newProgress(task string) *progress {
	const quietStart = 2 * time.Second
	return &progress{task: task, next: time.Now().Add(quietStart), inPlace: isTerminal(os.Stderr), shared: isTerminal(os.Stdout)}
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func (p *progress) show(done float64) {
	if time.Now().Before(p.next) {
		return
	}
	format, pause := "%s: %.0f%%\n", 5*time.Second
	if p.inPlace {
		format, pause = "\r%s: %.0f%%", 200*time.Millisecond
	}
	fmt.Fprintf(os.Stderr, format, p.task, 100*done)
	p.next, p.shown = time.Now().Add(pause), true
}

func (p *progress) clear() {
	if p.shown && p.inPlace {
		fmt.Fprintf(os.Stderr, "\r%*s\r", len(p.task+": 100%"), "")
	}
	p.shown = false
}

// makeWay clears the line if output is about to be written over it.
func (p *progress) makeWay() {
	if p.shared {
		p.clear()
	}
}
