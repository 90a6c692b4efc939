package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/muster/muster/simulate"
)

type replayCmd struct {
	configFlag
	Trace string `arg:"" help:"Requests as JSON Lines, as serve --record writes them; - reads standard input."`
}

func (c *replayCmd) Run(ctx context.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	warnings, err := readInput(c.Trace, func(name string, trace io.Reader) ([]string, error) {
		return simulate.Replay(ctx, cfg, name, trace, os.Stdout)
	})
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, warning)
	}
	return err
}

// readInput gives read a file, or standard input for "-".
func readInput[T any](path string, read func(name string, file io.Reader) (T, error)) (result T, err error) {
	if path == "-" {
		return read("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	return read(path, file)
}
