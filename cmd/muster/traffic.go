package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// trafficFlags say which players simulate and tune try a queue on.
type trafficFlags struct {
	Trace string `arg:"" optional:"" help:"Recorded traffic to use instead of generated players; - reads standard input."`
	Queue string `short:"q" help:"The queue to try. Default: the config's default, or a trace's busiest."`

	Generated generatedFlags `embed:"" group:"Generated traffic"`
}

type generatedFlags struct {
	Rate            *float64                   `placeholder:"40" help:"Players who join each second, on average."`
	Duration        *time.Duration             `placeholder:"1h" help:"Length of the traffic; 24h with --daily."`
	Daily           []float64                  `placeholder:"1,3,8,5" help:"Relative rates at even steps through the day."`
	RatingMean      *float64                   `placeholder:"150" xor:"mean" help:"Mean of normal ratings; 1500 for the built-in duel, moba and squad."`
	RatingDeviation *float64                   `placeholder:"50" xor:"deviation" help:"Their standard deviation; 300 for the built-in duel, moba and squad."`
	Ratings         string                     `placeholder:"FILE" xor:"mean,deviation" help:"Ratings from a CSV file with a row for each player or game."`
	Histogram       string                     `placeholder:"FILE" xor:"mean,deviation" help:"Ratings from a CSV file with the columns rating and count."`
	Column          []string                   `placeholder:"NAME" sep:"none" help:"The file's column of ratings, where its name does not tell. With --ratings, repeat it to take several."`
	CountColumn     string                     `placeholder:"NAME" help:"The histogram's column of counts, where its name does not tell."`
	Tiers           *int                       `placeholder:"6" help:"Tiers that the ratings span."`
	Parties         []float64                  `placeholder:"70,20,10" help:"Shares of tickets with 1, 2, 3, ... players. Default: all solo, but for the built-in moba and squad."`
	Roles           map[string]float64         `placeholder:"mid=3,top=2" mapsep:"," help:"Shares of first choices. Default: as the seats."`
	RoleChoices     *int                       `placeholder:"2" help:"Roles that each player lists."`
	Regions         map[string]float64         `placeholder:"eu=3,us=2" mapsep:"," help:"Shares of tickets by home region."`
	Distance        *time.Duration             `placeholder:"80ms" help:"Added latency to any other region."`
	Attributes      map[string]int             `placeholder:"map=4" mapsep:"," help:"Number of values of each shared attribute."`
	Attribute       map[string]simulate.Values `placeholder:"NAME=VALUES" mapsep:"none" help:"A ticket's attribute, as shares (side=killer:1,survivor:3) or a range (level=1..50). Default: as the rules need."`
	PlayerAttribute map[string]simulate.Values `placeholder:"NAME=VALUES" mapsep:"none" help:"The same, drawn for each player."`
	RequireSame     map[string]float64         `placeholder:"platform=0.2" mapsep:"," help:"Share of tickets that play only with their own value of an attribute."`
	OwnRange        *float64                   `placeholder:"100" help:"Rating points within which some tickets require all others to be."`
	OwnRangeShare   *float64                   `placeholder:"0.5" help:"Share of tickets with --own-range."`
	NoFill          *float64                   `placeholder:"0.1" help:"Share of tickets that want a team to themselves. Default: none."`
	Also            []string                   `placeholder:"QUEUE" help:"Other queues to play too. Tickets are spread evenly over all."`
	AlsoShare       *float64                   `placeholder:"0.5" help:"Share of tickets that wait in all those queues."`
	Leavers         *float64                   `placeholder:"0.1" help:"Share of tickets that give up. Default: none."`
	Patience        *time.Duration             `placeholder:"15s" help:"Mean time until a leaver gives up."`
	Seed            *uint64                    `placeholder:"1" help:"Another seed gives other traffic of the same kind."`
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
	} else if g := f.Generated; g.RatingDeviation == nil && g.Histogram == "" && g.Ratings == "" {
		fmt.Fprintln(os.Stderr, "If your ratings do not span about 300 points, give --rating-mean and --rating-deviation, or --ratings.")
	}
	err := f.Generated.apply(&traffic)
	for _, cfg := range configs {
		for _, name := range slices.Sorted(slices.Values(append([]string{queue}, traffic.Also...))) {
			traffic = traffic.Suiting(cfg.Queues[name].Rules)
		}
	}
	return queue, traffic, err
}

func (f generatedFlags) apply(t *simulate.Traffic) (err error) {
	t.Daily, t.Regions, t.Attributes = f.Daily, f.Regions, f.Attributes
	t.TicketAttributes, t.PlayerAttributes, t.RequireSame, t.Also = f.Attribute, f.PlayerAttribute, f.RequireSame, f.Also
	const half = 0.5
	if f.OwnRange != nil {
		t.OwnRange, t.OwnRangeShare = *f.OwnRange, half
	} else if f.OwnRangeShare != nil {
		return errors.New("--own-range-share needs --own-range")
	}
	if f.Also != nil {
		t.AlsoShare = half
	} else if f.AlsoShare != nil {
		return errors.New("--also-share needs --also")
	}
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
	override(&t.OwnRangeShare, f.OwnRangeShare)
	override(&t.AlsoShare, f.AlsoShare)
	override(&t.NoFill, f.NoFill)
	override(&t.Leavers, f.Leavers)
	override(&t.Patience, f.Patience)
	override(&t.Seed, f.Seed)
	t.Ratings, err = f.ratings(t.Ratings.(simulate.Normal))
	return err
}

func (f generatedFlags) ratings(normal simulate.Normal) (simulate.Ratings, error) {
	switch {
	case f.CountColumn != "" && f.Histogram == "":
		return nil, errors.New("--count-column needs --histogram")
	case f.Ratings != "":
		return readInput(f.Ratings, func(name string, file io.Reader) (simulate.Ratings, error) {
			return simulate.ReadRatings(name, file, f.Column...)
		})
	case f.Histogram != "" && len(f.Column) <= 1:
		return readInput(f.Histogram, simulate.HistogramColumns{Rating: cmp.Or(f.Column...), Count: f.CountColumn}.Read)
	case len(f.Column) > 0:
		return nil, errors.New("--column needs --ratings, or --histogram if it is given once")
	}
	override(&normal.Mean, f.RatingMean)
	override(&normal.Deviation, f.RatingDeviation)
	return normal, nil
}

func override[T any](value, flag *T) {
	if flag != nil {
		*value = *flag
	}
}
