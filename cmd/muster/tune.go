package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/muster/muster/simulate"
)

type tuneCmd struct {
	configFlag
	Wait time.Duration `required:"" placeholder:"10s" help:"The wanted mean wait."`
	P95  bool          `name:"p95" help:"Apply --wait to the 95th percentile instead of the mean."`
	HTML pageFile      `placeholder:"FILE" help:"Also write a self-contained page that plots wait against quality."`
	trafficFlags
}

func (c *tuneCmd) Run(ctx context.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	queue, source, err := c.source(c.Config == "", cfg)
	if err != nil {
		return err
	}
	goal := simulate.Goal{Wait: c.Wait, P95: c.P95}
	if traffic, ok := source.(simulate.Traffic); ok && c.Generated.Duration == nil && c.Generated.Daily == nil {
		source = traffic.JustEnough(goal, cfg.Queues[queue].Rules)
	}
	progress := newProgress("Tuning")
	tuning, err := simulate.Tune(ctx, simulate.Search{Load: c.load, Queue: queue, Source: source, Goal: goal, Progress: progress.show})
	progress.clear()
	if err != nil {
		return err
	}
	return errors.Join(tuning.WriteText(os.Stdout), c.HTML.write(tuning.WriteHTML))
}
