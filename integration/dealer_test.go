package integration

import (
	"cmp"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

// dealer deals faults to a shard under load.
type dealer struct {
	*testing.T
	*rand.Rand
	shard    *rig.Shard
	crowd    *crowd
	receiver *receiver
	// yaml is the right config.
	yaml   string
	faults []fault
	// starts holds the first sequences that the trimmed journal was seen to have.
	starts map[uint64]bool
}

// leftToLongRuns holds, by topology, the kinds that a short run deals only to another one. A partition includes a cut.
var leftToLongRuns = map[string][]string{
	"single":   {"config", "reload"},
	"standbys": {"receiver"},
	"cluster":  {"config", "reload", "receiver", "cut"},
}

func newDealer(t *testing.T, shard *rig.Shard, crowd *crowd, seed uint64) *dealer {
	t.Helper()
	faults := slices.DeleteFunc(faultsFor(shard), func(f fault) bool {
		if *faultKind != "" {
			return f.name != *faultKind
		}
		return *faultCount == 0 && slices.Contains(leftToLongRuns[path.Base(t.Name())], f.name)
	})
	if len(faults) == 0 {
		t.Skipf("this topology has no fault %q", *faultKind)
	}
	return &dealer{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), shard: shard, crowd: crowd, faults: faults, starts: map[uint64]bool{}}
}

func (d *dealer) journal() *jetstream.StreamInfo {
	info := streamInfo(d.T, d.crowd.conns[0], journalName)
	if info.State.FirstSeq > 1 {
		d.starts[info.State.FirstSeq] = true
	}
	return info
}

// exposeRepeats has the event stream store what a new leader sends again, so that the audit can compare the two.
func (d *dealer) exposeRepeats() {
	settings := streamInfo(d.T, d.crowd.conns[0], "MM_EVENTS").Config
	settings.Duplicates = 100 * time.Millisecond // the least that NATS allows
	must(must(jetstream.New(d.crowd.conns[0], jetstream.WithDefaultTimeout(rig.Patience))).UpdateStream(d.Context(), settings))
}

// journalHost returns the process whose NATS server leads the journal's stream.
func journalHost(shard *rig.Shard, journal *jetstream.StreamInfo) *rig.Process {
	for _, p := range shard.Musters {
		if journal.Cluster != nil && p.Name == journal.Cluster.Leader {
			return p
		}
	}
	return cmp.Or(shard.NATS, shard.Musters[0])
}

// deal goes through the kinds in shuffled rounds, so that even a short run has each, and goes on until it has seen a trim.
func (d *dealer) deal(count int) {
	var round []int
	const mostExtra = 30
	for dealt, trims := 0, len(d.starts); (dealt < count || len(d.starts) == trims) && !d.Failed(); {
		if dealt > count+mostExtra {
			d.Fatal("the journal was not trimmed during the faults")
		}
		if len(round) == 0 {
			round = d.Perm(len(d.faults))
		}
		f, isFirstRound := d.faults[round[0]], dealt < len(d.faults)
		round = round[1:]
		victim, other, second := d.victim(f, isFirstRound), pick(d.Rand, d.shard.Musters), pick(d.Rand, d.faults)
		heals := []func(){d.harm(f, victim)}
		if !isFirstRound && d.IntN(4) == 0 && other != victim && !f.comesAlone && !second.comesAlone {
			heals = append(heals, d.harm(second, other))
		}
		for _, heal := range heals {
			d.hold(isFirstRound)
			heal()
			dealt++
		}
		d.shard.AwaitReady()
		d.crowd.newActor().call("duel", &codec.Stats{})
		time.Sleep(time.Duration(d.IntN(500)) * time.Millisecond)
		d.journal()
	}
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// victim is most often the leader. The first SIGKILL is for the node that leads the journal's stream.
func (d *dealer) victim(f fault, isFirstRound bool) *rig.Process {
	host, draw, bystander := journalHost(d.shard, d.journal()), d.IntN(4), pick(d.Rand, d.shard.Musters)
	switch {
	case isFirstRound && f.name == "SIGKILL" && d.shard.NATS == nil, !isFirstRound && draw == 0 && (host != d.shard.NATS || strings.HasPrefix(f.name, "SIG")):
		return host
	case !isFirstRound && draw == 1:
		return bystander
	}
	return d.shard.Leader()
}

func (d *dealer) harm(f fault, victim *rig.Process) (heal func()) {
	d.note("%s %s", f.name, victim.Name)
	return f.harm(d, victim)
}

func (d *dealer) note(format string, args ...any) {
	d.Helper()
	d.Logf(time.Now().Format("15:04:05.000 ")+format, args...)
}

// hold lets a fault last for about as long as a takeover needs or, now and then, past an election and every time-out.
func (d *dealer) hold(short bool) {
	limit := 1500 * time.Millisecond
	if !short && d.IntN(8) == 0 {
		limit = 12 * time.Second
	}
	time.Sleep(time.Duration(d.Int64N(int64(limit))))
}

// awaitReplicas waits until every node of a cluster has all of every stream.
func (d *dealer) awaitReplicas() {
	for _, name := range streamNames {
		rig.Eventually(d.T, "each replica of "+name+" is current", func() bool {
			replicas := streamInfo(d.T, d.crowd.conns[0], name).Cluster.Replicas
			return len(replicas) == 2 && !slices.ContainsFunc(replicas, func(peer *jetstream.PeerInfo) bool { return !peer.Current || peer.Offline })
		})
	}
}

// crashMusters leaves nothing in any muster's memory, so that the audit sees only what the disks hold.
func (d *dealer) crashMusters() {
	for _, p := range d.shard.Musters {
		p.Signal(syscall.SIGKILL)
	}
	for _, p := range d.shard.Musters {
		p.Wait()
		p.Start()
	}
	d.shard.AwaitReady()
}
