package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

type simulateCmd struct {
	configFlag
	Compare string `placeholder:"FILE" help:"A second config, to show beside the first on the same traffic."`
	HTML    string `placeholder:"FILE" help:"Also write a self-contained page with charts."`
	JSON    bool   `help:"Print JSON: a list with a report for each config."`
	trafficFlags
}

func (c *simulateCmd) Run(ctx context.Context) error {
	files := []configFlag{c.configFlag}
	if c.Compare != "" {
		files = append(files, configFlag{c.Compare})
	}
	configs := make([]*config.Config, len(files))
	for i, file := range files {
		var err error
		if configs[i], err = file.load(); err != nil {
			return err
		}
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
		if progress.clear(); err != nil {
			return fmt.Errorf("simulating %s: %w", c.name(files[i]), err)
		}
		reports[i].Name = c.name(files[i])
	}
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(reports)
	} else {
		err = simulate.WriteText(os.Stdout, reports...)
	}
	return errors.Join(err, writePage(c.HTML, func(w io.Writer) error { return simulate.WriteHTML(w, reports...) }))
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

// writePage does nothing without a path.
func writePage(path string, render func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o644)
}

// trafficFlags say which players simulate and tune try a queue on.
type trafficFlags struct {
	Trace string `arg:"" optional:"" help:"Recorded traffic to use instead of generated players; - reads standard input."`
	Queue string `short:"q" help:"The queue to try. Default: the config's default, or a trace's busiest."`

	Generated generatedFlags `embed:"" group:"Generated traffic"`
}

type generatedFlags struct {
	Rate            *float64           `placeholder:"40" help:"Players who join each second, on average."`
	Duration        *time.Duration     `placeholder:"1h" help:"Length of the traffic; 24h with --daily."`
	Daily           []float64          `placeholder:"1,3,8,5" help:"Relative rates at even steps through the day."`
	RatingMean      *float64           `placeholder:"150" xor:"mean" help:"Mean of normal ratings; 1500 for the built-in duel and moba."`
	RatingDeviation *float64           `placeholder:"50" xor:"deviation" help:"Their standard deviation; 300 for the built-in duel and moba."`
	Histogram       string             `placeholder:"FILE" xor:"mean,deviation" help:"Ratings from a CSV file with the columns rating and count."`
	Tiers           *int               `placeholder:"6" help:"Tiers that the ratings span."`
	Parties         []float64          `placeholder:"70,20,10" help:"Shares of tickets with 1, 2, 3, ... players. Default: all solo, but for the built-in moba."`
	Roles           map[string]float64 `placeholder:"mid=3,top=2" mapsep:"," help:"Shares of first choices. Default: as the seats."`
	RoleChoices     *int               `placeholder:"2" help:"Roles that each player lists."`
	Regions         map[string]float64 `placeholder:"eu=3,us=2" mapsep:"," help:"Shares of tickets by home region."`
	Distance        *time.Duration     `placeholder:"80ms" help:"Added latency to any other region."`
	Attributes      map[string]int     `placeholder:"map=4" mapsep:"," help:"Number of values of each shared attribute."`
	Leavers         *float64           `placeholder:"0.1" help:"Share of tickets that give up. Default: none."`
	Patience        *time.Duration     `placeholder:"15s" help:"Mean time until a leaver gives up."`
	Seed            *uint64            `placeholder:"1" help:"Another seed gives other traffic of the same kind."`
}

// source returns the queue to try and its players, who suit that queue in every one of the configs.
func (f trafficFlags) source(builtin bool, configs ...*config.Config) (string, simulate.Source, error) {
	if f.Trace != "" {
		if !reflect.ValueOf(f.Generated).IsZero() {
			return "", nil, errors.New("give a trace or flags for generated traffic, not both")
		}
		trace, err := readInput(f.Trace, simulate.ReadTrace)
		if err != nil {
			return "", nil, err
		}
		return cmp.Or(f.Queue, trace.Queues()[0]), trace, nil
	}
	queue := cmp.Or(f.Queue, configs[0].DefaultQueue)
	if queue == "" {
		return "", nil, fmt.Errorf("the config has no default_queue: give --queue, one of %q", slices.Sorted(maps.Keys(configs[0].Queues)))
	}
	traffic := simulate.DefaultTraffic()
	if builtin {
		traffic = simulate.BuiltinTraffic(queue)
	} else if g := f.Generated; g.RatingDeviation == nil && g.Histogram == "" {
		fmt.Fprintln(os.Stderr, "If your ratings do not span about 300 points, give --rating-mean and --rating-deviation, or --histogram.")
	}
	err := f.Generated.apply(&traffic)
	for _, cfg := range configs {
		traffic = traffic.Suiting(cfg.Queues[queue].Rules)
	}
	return queue, traffic, err
}

func (f generatedFlags) apply(t *simulate.Traffic) (err error) {
	t.Daily, t.Regions, t.Attributes = f.Daily, f.Regions, f.Attributes
	if f.Daily != nil {
		t.Duration = 24 * time.Hour
	}
	if f.Parties != nil {
		t.Parties = f.Parties
	}
	if f.Roles != nil {
		t.Roles = f.Roles
	}
	override(&t.Rate, f.Rate)
	override(&t.Duration, f.Duration)
	override(&t.Tiers, f.Tiers)
	override(&t.RoleChoices, f.RoleChoices)
	override(&t.Distance, f.Distance)
	override(&t.Leavers, f.Leavers)
	override(&t.Patience, f.Patience)
	override(&t.Seed, f.Seed)
	if normal, ok := t.Ratings.(simulate.Normal); ok {
		override(&normal.Mean, f.RatingMean)
		override(&normal.Deviation, f.RatingDeviation)
		t.Ratings = normal
	}
	if f.Histogram != "" {
		t.Ratings, err = readInput(f.Histogram, simulate.ReadHistogram)
	}
	return err
}

func override[T any](value, flag *T) {
	if flag != nil {
		*value = *flag
	}
}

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
