package integration

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service/config"
)

const usualTickets = 600

// A feature is a queue and the tickets that use it. Both have a size, such as a number of seats or of rules.
type feature struct {
	name string
	size int
	// keys are the queue's, and may name script as $SCRIPT. In them $N is the size.
	keys, script string
	// rule is declared once for each unit of size, with $I counting from 0.
	rule string
	// manyQueues makes the size the number of queues, over which the tickets are spread.
	manyQueues, webhook bool
	// dress completes a solo ticket.
	dress func(draft)
	// play is what callers do with a service. By default they join and are matched.
	play func(*site)
	// through lists the interfaces to time, by default all.
	through string
}

const (
	backends = "msgpack json client http"
	callers  = backends + " players"
)

var features = []feature{
	{name: "plain", size: 5, keys: "teams: [$N, $N]"},
	{name: "min_size", size: 5, keys: "teams: [{count: 2, size: $N, min_size: {20s: 3}}], size_gap: {20s: 1}", dress: draft.addParty},
	{name: "min_count", size: 6, keys: "teams: [{count: $N, size: 3, min_count: {20s: 4}}]", dress: draft.addParty},
	{
		name: "team-require", size: 4,
		keys: "teams: [{size: 1, require: [{attribute: side, in: [0]}]}, {size: $N, require: [{attribute: side, not_in: [0]}]}]",
		dress: func(d draft) {
			d.Attributes = codec.Attributes{"side": {attribute.Number(float64(d.n % (d.size + 1)))}}
		},
	},
	{
		name: "same", size: 4, keys: "teams: [3, 3], rules: [{same: maps}]",
		dress: func(d draft) { d.Attributes = codec.Attributes{"maps": d.choose("map", d.size, 3*d.size)} },
	},
	{
		name: "different", size: 5, keys: "teams: [$N, $N], rules: [{different: hero, within: team}]",
		dress: func(d draft) { d.Attributes = codec.Attributes{"hero": d.choose("hero", 1, 4*d.size)} },
	},
	{name: "gap", size: 3, keys: "teams: [3, 3]", rule: "{gap: skill$I, max: {0s: 800, 20s: 1000}}", dress: draft.addSkills},
	{
		name: "count", size: 3, keys: "teams: [4, 4]", rule: "{count: {attribute: class, in: [class$I]}, within: team, max: 1}",
		dress: func(d draft) { d.Attributes = codec.Attributes{"class": d.choose("class", 1, d.size+3)} },
	},
	{name: "require", size: 3, keys: "teams: [3, 3]", dress: func(d draft) {
		d.Require = append(d.Require, codec.Requirement{Attribute: "rating", Min: new(*d.Players[0].Rating - 300)})
		for range d.size {
			d.Require = append(d.Require, codec.Requirement{Attribute: "id", NotIn: d.others(5), Of: codec.OfOpponents})
		}
	}},
	{name: "avoid", size: 10, keys: "teams: [2, 2]", dress: func(d draft) { d.Avoid = d.others(d.size) }},
	{name: "no-fill", size: 6, keys: "teams: [{count: $N, size: 3}]", dress: func(d draft) { d.Fill = new(d.IntN(4) > 0) }},
	{name: "head-start", size: 5, keys: "teams: [$N, $N]", dress: func(d draft) { d.HeadStartMS = codec.Whole(d.IntN(30_000)) }},
	{name: "rating_from", size: 3, keys: "teams: [3, 3], rating_from: skill0", dress: draft.addSkills},
	{
		name: "lua-compatible", size: 5, keys: "teams: [$N, $N], script: $SCRIPT",
		script: `function compatible(a, b) return a.attributes.clan[1] ~= b.attributes.clan[1] or 60 end`,
		dress:  func(d draft) { d.Attributes = codec.Attributes{"clan": d.choose("clan", 1, 60*d.size)} },
	},
	{
		name: "lua-match-allow", size: 5, keys: "teams: [$N, $N], script: $SCRIPT", script: `
function match(a, b, relation) return relation ~= "teammates" or math.abs(a.rating - b.rating) < 700 end
function allow(teams) return math.abs(teams[1].rating - teams[2].rating) < 100 end`,
	},
	{name: "target_wait", size: 4, keys: "teams: [$N, $N], target_wait: 10s", dress: draft.addParty},
	{
		name: "also", size: 3, keys: "teams: [2, 2]", manyQueues: true, through: callers + " replay simulate",
		dress: func(d draft) { d.Also = slices.Delete(labels("q", d.size), d.n%d.size, d.n%d.size+1) },
	},
	{name: "queues", size: 10, keys: "teams: [1, 1]", manyQueues: true, through: callers + " replay"},
	{name: "ready-check", size: 10, keys: "teams: [$N], accept_within: 5m", play: (*site).playReadyChecks, through: callers},
	{name: "backfill", size: 5, keys: "teams: [$N, $N]", play: (*site).playBackfills, through: backends},
	{name: "webhook", size: 4, keys: "teams: [$N]", webhook: true, play: (*site).playWebhook, through: "client"},
	{name: "long-poll", size: 10, keys: "teams: [$N]", play: (*site).playLongPolls, through: "client http players"},
	{name: "waited_on", size: 3, keys: "teams: [4, 4]", rule: scarceClass, play: (*site).playStatuses, through: callers},
	{name: "blockers", size: 3, keys: "teams: [4, 4]", rule: scarceClass, play: (*site).playListings, through: backends},
}

// scarceClass asks for a player who never comes.
const scarceClass = "{count: {attribute: class$I, in: [medic]}, min: 1}"

// A draft is the nth of count tickets.
type draft struct {
	*codec.Join
	*rand.Rand
	n, count, size int
}

func (d draft) rating() float64 { return math.Round(1500 + 150*d.NormFloat64()) }

func (d draft) addParty() {
	leader := d.Players[0]
	for _, id := range labels(leader.ID+"-", []int{0, 0, 0, 1, 1, 2}[d.IntN(6)]) {
		d.Players = append(d.Players, codec.Player{ID: id, Rating: leader.Rating})
	}
}

func (d draft) addSkills() {
	d.Players[0].Attributes = codec.Attributes{}
	for _, name := range labels("skill", d.size) {
		d.Players[0].Attributes[name] = []string{attribute.Number(d.rating())}
	}
}

// choose returns different labels, out of so many.
func (d draft) choose(kind string, count, outOf int) (chosen []string) {
	for len(chosen) < count {
		if label := kind + strconv.Itoa(d.IntN(outOf)); !slices.Contains(chosen, label) {
			chosen = append(chosen, label)
		}
	}
	return chosen
}

func (d draft) others(count int) []string {
	return slices.DeleteFunc(d.choose("p", count, d.count), func(id string) bool { return id == d.Players[0].ID })
}

// A trial is one feature at one size. Each ticket has the id of its first player.
type trial struct {
	*testing.B
	feature
	queues []string
	joins  []*codec.Join

	spent     time.Duration
	allocated uint64
}

func newTrial(b *testing.B, f feature, tickets, size int) *trial {
	b.Helper()
	f.size = size
	t := &trial{B: b, feature: f, queues: labels("q", 1)}
	if f.manyQueues {
		t.queues = labels("q", size)
	}
	random := rand.New(rand.NewPCG(18, 18))
	for n, id := range labels("p", tickets) {
		d := draft{&codec.Join{Ticket: id}, random, n, tickets, size}
		d.Players = []codec.Player{{ID: id, Rating: new(d.rating())}}
		if f.dress != nil {
			f.dress(d)
		}
		t.joins = append(t.joins, d.Join)
	}
	return t
}

func (t *trial) queueOf(n int) string { return t.queues[n%len(t.queues)] }

// config has the trial's queues in a state, after any keys of the shard.
func (t *trial) config(state config.State, shardKeys string) *config.Config {
	keys := strings.NewReplacer("$N", strconv.Itoa(t.size), "$SCRIPT", strconv.Quote(rig.File(t, "rules.lua", t.script))).Replace(t.keys)
	if t.rule != "" {
		var rules []string
		for _, i := range labels("", t.size) {
			rules = append(rules, strings.ReplaceAll(t.rule, "$I", i))
		}
		keys += ", rules: [" + strings.Join(rules, ", ") + "]"
	}
	yaml := shardKeys + "queues:\n"
	for _, queue := range t.queues {
		yaml += fmt.Sprintf("  %s: {%s, rating_gap: {0s: 100, 20s: 600}, state: %s}\n", queue, keys, state)
	}
	return must(config.Parse([]byte(yaml)))
}

func (t *trial) processorTime() time.Duration {
	var usage syscall.Rusage
	rig.Check(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure counts processor time, since most of the time on the clock is spent waiting for ticks and the disk.
func (t *trial) measure(work func()) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	started := t.processorTime()
	work()
	t.spent += t.processorTime() - started
	runtime.ReadMemStats(&after)
	t.allocated += after.TotalAlloc - before.TotalAlloc
}

// enough is how many tickets must be seated. Some are always left over.
func (t *trial) enough() int { return len(t.joins) * 3 / 4 }

func (t *trial) mustHaveSeated(tickets int) {
	if tickets < t.enough() {
		t.Fatalf("only %d of %d tickets were seated", tickets, len(t.joins))
	}
}

// BenchmarkFeatures times each feature through each interface: as usual, with ten times the tickets, and at ten times its size.
// Its figures include the callers and NATS, which run in the same process.
func BenchmarkFeatures(b *testing.B) {
	scales := []struct {
		name          string
		tickets, size int
	}{{"usual", 1, 1}, {"tickets", 10, 1}, {"size", 1, 10}}
	for _, f := range features {
		for _, via := range interfaces {
			if !slices.Contains(strings.Fields(cmp.Or(f.through, via.name)), via.name) {
				continue
			}
			for _, scale := range scales {
				b.Run(f.name+"/"+via.name+"/"+scale.name, func(b *testing.B) {
					t := newTrial(b, f, scale.tickets*usualTickets, scale.size*f.size)
					for b.Loop() {
						via.run(t)
					}
					tickets := float64(b.N * len(t.joins))
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(float64(t.spent.Microseconds())/tickets, "cpu-µs/ticket")
					b.ReportMetric(float64(t.allocated)/1000/tickets, "kB/ticket")
				})
			}
		}
	}
}
