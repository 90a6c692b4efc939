package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

type simulateCmd struct {
	configFlag
	Compare string   `placeholder:"FILE" help:"A second config, to show beside the first on the same traffic."`
	HTML    pageFile `placeholder:"FILE" help:"Also write a self-contained page with charts."`
	JSON    bool     `help:"Print JSON: a list with a report for each config."`
	trafficFlags
}

func (c *simulateCmd) Run(ctx context.Context) error {
	files := []configFlag{c.configFlag}
	if c.Compare != "" {
		files = append(files, configFlag{c.Compare})
	}
	configs := make([]*config.Config, len(files))
	for i, file := range files {
		cfg, err := file.load()
		if err != nil {
			return err
		}
		configs[i] = cfg
	}
	queue, source, err := c.source(c.Config == "", configs...)
	if err != nil {
		return err
	}
	progress := newProgress("Simulating")
	reports := make([]*simulate.Report, len(files))
	for i, cfg := range configs {
		reports[i], err = simulate.Run(ctx, simulate.Experiment{Config: cfg, Queue: queue, Source: source,
			Progress: func(done float64) { progress.show((float64(i) + done) / float64(len(files))) }})
		progress.clear()
		if err != nil {
			return fmt.Errorf("simulating %s: %w", c.name(files[i]), err)
		}
		reports[i].Name = c.name(files[i])
	}
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(reports)
	} else {
		err = simulate.WriteText(os.Stdout, reports...)
	}
	return errors.Join(err, c.HTML.write(func(w io.Writer) error { return simulate.WriteHTML(w, reports...) }))
}

// name is the shortest that tells a config from the other.
func (c *simulateCmd) name(file configFlag) string {
	if file.Config == "" {
		return "built-in"
	}
	if filepath.Base(c.Config) == filepath.Base(c.Compare) {
		return file.Config
	}
	return filepath.Base(file.Config)
}
