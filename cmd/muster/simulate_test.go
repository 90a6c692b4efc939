package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

func sourceOfFlags(t *testing.T, args string) (string, simulate.Source, error) {
	t.Helper()
	var flags trafficFlags
	if _, err := kong.Must(&flags).Parse(strings.Fields(args)); err != nil {
		return "", nil, err
	}
	return flags.source(true, config.Builtin())
}

func TestEveryTrafficFlagTakesEffect(t *testing.T) {
	queue, got, err := sourceOfFlags(t, `-q moba --rate 2.5 --daily 1,3 --rating-mean 0 --tiers 3 --parties 3,1 --roles top=1,mid=2
		--role-choices 1 --regions eu=2,us=1 --distance 50ms --attributes map=4 --leavers 0.1 --patience 1m --seed 0`)
	want := simulate.Traffic{
		Rate: 2.5, Duration: 24 * time.Hour, Daily: []float64{1, 3}, Ratings: simulate.Normal{Mean: 0, Deviation: 300}, Tiers: 3,
		Parties: []float64{3, 1}, Roles: map[string]float64{"top": 1, "mid": 2}, RoleChoices: 1,
		Regions: map[string]float64{"eu": 2, "us": 1}, Distance: 50 * time.Millisecond, Attributes: map[string]int{"map": 4},
		Leavers: 0.1, Patience: time.Minute,
	}
	if queue != "moba" || err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("queue %s, error %v\ngot  %#v\nwant %#v", queue, err, got, want)
	}
}

func TestTrafficWithoutFlags(t *testing.T) {
	queue, source, err := sourceOfFlags(t, "")
	traffic, _ := source.(simulate.Traffic)
	if err != nil || queue != "royale" || traffic.String() != "1h of 40 players a second, ratings normal around 150 with deviation 50" {
		t.Errorf("queue %s, traffic %v, error %v", queue, source, err)
	}
}

func TestTrafficFlagsThatConflict(t *testing.T) {
	for args, want := range map[string]string{
		"trace.jsonl --rate 3":                   "not both",
		"--histogram h.csv --rating-deviation 3": "can't be used together",
		"--histogram h.csv --ratings r.csv":      "can't be used together",
		"--column elo":                           "--column needs --ratings",
		"--ratings r.csv --count-column n":       "--count-column needs --histogram",
	} {
		if _, _, err := sourceOfFlags(t, args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v", args, err)
		}
	}
}

func TestAPageOverwritesNothingButAPage(t *testing.T) {
	s := newShell(t)
	const trace = `{"at_ms":0,"queue":"duel","op":"join","players":[{"id":"ana","rating":1500}]}`
	s.write("trace.jsonl", trace)
	s.write("muster.yaml", "queues: {duel: {teams: [1, 1], rating_gap: 10}}")
	s.write("players.csv", "name,elo\nana,1500\nbob,1600\n")
	s.check(os.Link(filepath.Join(s.dir, "trace.jsonl"), filepath.Join(s.dir, "alias.html")))
	for _, line := range []string{
		"simulate --html trace.jsonl", "simulate --html alias.html trace.jsonl",
		"simulate --config muster.yaml --html muster.yaml", "tune --wait 5s --ratings players.csv --html players.csv",
	} {
		s.fails("is not a page, and will not be overwritten", line)
	}
	s.fails("no such file", "simulate --html missing/report.html")
	s.ok("Queue duel", "simulate --html report.html trace.jsonl")
	s.ok(`2 ratings from \["elo"\], 1500 to 1600`, "simulate --html report.html --duration 5s --ratings players.csv")
	if kept, err := os.ReadFile(filepath.Join(s.dir, "trace.jsonl")); string(kept) != trace {
		t.Errorf("the trace holds %.80q; error %v", kept, err)
	}
}
