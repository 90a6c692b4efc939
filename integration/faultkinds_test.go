package integration

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

// A fault harms its victim, and returns how to undo that.
type fault struct {
	name string
	harm func(*dealer, *rig.Process) (heal func())
	// comesAlone is set if the fault needs the other processes to be well.
	comesAlone bool
}

var streamNames = []string{journalName, "MM_EVENTS", "MM_REGISTRY"}

func faultsFor(shard *rig.Shard) []fault {
	faults := []fault{
		{name: "SIGKILL", harm: func(_ *dealer, p *rig.Process) func() {
			p.Stop(syscall.SIGKILL)
			return func() { p.Start() }
		}},
		{name: "SIGTERM", harm: func(d *dealer, p *rig.Process) func() {
			if code := p.Stop(syscall.SIGTERM); code != 0 {
				d.Errorf("%s exited with code %d", p.Name, code)
			}
			return func() { p.Start() }
		}},
		{name: "SIGSTOP", harm: func(_ *dealer, p *rig.Process) func() {
			p.Signal(syscall.SIGSTOP)
			return func() { p.Signal(syscall.SIGCONT) }
		}},
		{name: "cut", harm: linkFault(rig.Cut)},
		{name: "stall", harm: linkFault(rig.Stalled)},
		{name: "receiver", harm: func(d *dealer, _ *rig.Process) func() { return d.receiver.fail(d.Rand) }},
		{name: "reload", harm: (*dealer).reload},
		{name: "config", harm: (*dealer).leadWithWrongConfig, comesAlone: true},
	}
	switch len(shard.Servers) {
	case 1:
		faults = append(faults, fault{"damage", (*dealer).damageLoneNode, true})
	case 3:
		faults = append(faults, fault{"damage", (*dealer).damageClusterNode, true}, fault{"partition", (*dealer).partition, true})
	}
	return faults
}

func linkFault(state rig.LinkState) func(*dealer, *rig.Process) func() {
	return func(_ *dealer, p *rig.Process) func() {
		set := func(state rig.LinkState) {
			for _, link := range p.Links {
				link.Set(state)
			}
		}
		set(state)
		return func() { set(rig.Up) }
	}
}

// reload changes every queue's rules, which builds its matcher anew, and later changes them back.
func (d *dealer) reload(*rig.Process) func() {
	write := func(yaml string) {
		for _, p := range d.shard.Musters {
			path := p.Args[slices.Index(p.Args, "--config")+1]
			rig.Check(d.T, os.WriteFile(path+".new", []byte(yaml), 0o600))
			rig.Check(d.T, os.Rename(path+".new", path))
		}
	}
	write(strings.Replace(d.yaml, "rating_gap: .inf", "rating_gap: {0s: 100, 50ms: .inf}", 1))
	return func() { write(d.yaml) }
}

// wrongConfig lacks most queues and the webhook, and each of its limits would lose something.
const wrongConfig = `
max_retained: 10
event_retention: 1s
event_max_bytes: 1MiB
queues: {duel: {teams: [1, 1], rating_gap: .inf, tick: 20ms, max_wait: 1s, retain: 1s}}
`

// leadWithWrongConfig starts a process with a wrong config or none, and stops other leaders until it leads.
func (d *dealer) leadWithWrongConfig(p *rig.Process) func() {
	d.crowd.mayBeClosed.Store(true)
	restart := func(p *rig.Process, args []string) {
		p.Stop(syscall.SIGTERM)
		p.Args = args
		p.Start().AwaitReady()
	}
	right, at := p.Args, slices.Index(p.Args, "--config")
	wrong := slices.Delete(slices.Clone(right), at, at+2)
	if d.IntN(3) > 0 {
		wrong = append(wrong, "--config", rig.File(d.T, "wrong.yaml", wrongConfig))
	}
	restart(p, wrong)
	for leader := d.shard.Leader(); leader != p; leader = d.shard.Leader() {
		restart(leader, leader.Args)
	}
	return func() {
		restart(p, right)
		if counts, isAnswered := d.crowd.newActor().call("room", &codec.Stats{}).(*codec.Counts); isAnswered && counts.State != "open" {
			d.Errorf("under the right config again, the queue room is %s", counts.State)
		}
		d.checkEvents()
	}
}

// partition cuts a node from the other two while a client that knows only that node plays on.
// The two must serve, and the one must acknowledge nothing.
func (d *dealer) partition(p *rig.Process) func() {
	at := slices.Index(d.shard.Musters, p)
	cutOff, inMajority := d.actorAt(d.shard.Servers[at]), d.actorAt(d.shard.Servers[(at+1)%len(d.shard.Servers)])
	reconnect := linkFault(pick(d.Rand, []rig.LinkState{rig.Cut, rig.Stalled}))(d, p)
	var isHealed atomic.Bool
	var playing sync.WaitGroup
	playing.Go(func() {
		players := []string{cutOff.newID("p")}
		ticket := cutOff.join("duel", players)
		if !isHealed.Load() {
			d.Errorf("%s acknowledged a join while it was cut off", p.Name)
		}
		cutOff.follow(ticket, players)
	})
	inMajority.call("duel", &codec.Stats{})
	return func() {
		isHealed.Store(true)
		reconnect()
		playing.Wait()
	}
}

func (d *dealer) actorAt(server string) actor {
	a := d.crowd.newActor()
	a.client = patientClient(d.T, rig.Connect(d.T, server, nats.IgnoreDiscoveredServers()))
	return a
}

// damageBlock stops a process, cleanly or not, and damages one block of one of the streams.
func (d *dealer) damageBlock(p *rig.Process, streams []string, beforehand func()) {
	p.Stop(pick(d.Rand, []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}))
	beforehand()
	blocks, kind := rig.Blocks(p.DataDir(), pick(d.Rand, streams)), pick(d.Rand, slices.Sorted(maps.Keys(rig.Damages)))
	if len(blocks) > 0 {
		block := pick(d.Rand, blocks)
		d.note("%s %s", kind, strings.TrimPrefix(block, p.DataDir()))
		rig.Damages[kind](d.T, block)
	}
}

// damageLoneNode lets the node serve if it will, which the audit then judges. If it refuses, the whole store is put back.
// The event stream is spared: a lone node cannot send again what its journal has dropped.
func (d *dealer) damageLoneNode(p *rig.Process) func() {
	var whole string
	d.damageBlock(p, []string{journalName, journalName, "MM_REGISTRY"}, func() { whole = rig.CopyFolder(d.T, p.DataDir()) })
	return func() {
		defer os.RemoveAll(whole)
		logged := len(p.Log())
		p.Start()
		rig.Eventually(d.T, "it stops or serves", func() bool { return !p.Running() || p.Ready() })
		if p.Running() {
			return
		}
		d.note("refused")
		mustContain(d.T, p.Log()[logged:], "lost acknowledged data", wayOn)
		rig.Check(d.T, os.RemoveAll(p.DataDir()))
		rig.Check(d.T, os.Rename(whole, p.DataDir()))
		p.Start()
	}
}

// damageClusterNode damages a stream or a raft log, and later has the node lead the streams, so that any gap in its copy would count.
func (d *dealer) damageClusterNode(p *rig.Process) func() {
	d.awaitReplicas()
	const raftLogs = "S-R3F-*"
	d.damageBlock(p, append([]string{journalName, raftLogs}, streamNames...), func() {})
	return func() {
		p.Start().AwaitReady()
		d.awaitReplicas()
		for _, name := range streamNames {
			d.leadFrom(p, name)
		}
		d.checkEvents()
	}
}

func (d *dealer) leadFrom(p *rig.Process, stream string) {
	rig.Eventually(d.T, p.Name+" leads "+stream, func() bool {
		info := streamInfo(d.T, d.crowd.conns[0], stream)
		if info.Cluster.Leader != p.Name {
			_, _ = d.crowd.conns[0].Request("$JS.API.STREAM.LEADER.STEPDOWN."+stream, []byte(`{"placement": {"preferred": "`+p.Name+`"}}`), time.Second)
			time.Sleep(100 * time.Millisecond)
			return false
		}
		if info.State.NumDeleted > 0 {
			d.Errorf("%s lacks %d messages on %s", stream, info.State.NumDeleted, p.Name)
		}
		return true
	})
}

// checkEvents sees that the event stream has lost nothing that the crowd's consumer has passed.
func (d *dealer) checkEvents() {
	state := streamInfo(d.T, d.crowd.conns[0], "MM_EVENTS").State
	if state.FirstSeq != 1 || state.Msgs != state.LastSeq {
		d.Errorf("MM_EVENTS holds %d of %d events", state.Msgs, state.LastSeq)
	}
}
