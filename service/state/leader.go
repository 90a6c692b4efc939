package state

import (
	"strconv"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/coder"
)

// Output takes what a leader has to tell. None of it may be passed on before the records
// made so far are stored. Each argument is valid only during the call, though its strings may be kept.
type Output interface {
	Event(codec.Event)
	Notify(player string, state *codec.TicketState)
	Matched(Quality)
}

// Quality describes a match that has just formed.
type Quality struct {
	Queue string
	// Fill is set for a backfill, which has no Deviation or TeamGap of its own.
	Fill               bool
	Deviation, TeamGap float64
	Waits              []Wait
}

// Wait is how long one ticket waited.
type Wait struct {
	WaitedMS int64
	// PromisedMS is what its ETA said at the join, or zero if that is not known.
	PromisedMS int64
}

// Leader makes a shard's decisions. It is for one goroutine.
type Leader struct {
	shard  *Shard
	config *config.Config
	out    Output
	// term starts every id that this leader makes up.
	term    string
	lastID  uint64
	started int64
	now     int64
	records coder.Coder
	// leaves counts the leave requests that ended a ticket.
	leaves uint64
	// refusing is why no new work is taken, if none is.
	refusing error

	// ordered holds every queue, by name.
	ordered            []*queue
	tickedAt, nextTick int64
	timers             timers
	unsettled          []choice
	// alive has the live tickets of queues with ticket_ttl.
	alive map[*ticket]liveness
	// told has the last ETA sent to each queued ticket with notify, in whole seconds.
	told map[*ticket]int64
	// unnotified has the proposed matches with answers that their players have yet to hear of.
	unnotified map[*match]bool

	// Reused, to spare an allocation for each ticket.
	packing     []byte
	players     []matcher.Player
	roles       []string
	waits       []Wait
	canvas      canvas
	queuedViews []queuedView
}

// Lead puts a leader in charge of the shard, which must have had none before. term must be
// a name that no other leader of any shard has used. The leader's first records are those of
// the takeover: ready checks start again, and tickets that the config cannot seat expire.
func (s *Shard) Lead(cfg *config.Config, term string, now int64, out Output) *Leader {
	l := &Leader{
		shard: s, out: out, term: term, started: now, now: now,
		alive: map[*ticket]liveness{}, told: map[*ticket]int64{}, unnotified: map[*match]bool{},
	}
	l.Configure(cfg, now)
	for _, q := range l.ordered {
		for _, m := range byKey(q.proposals) {
			l.restartReadyCheck(m)
		}
	}
	return l
}

// Live counts the shard's queued and proposed tickets.
func (l *Leader) Live() int { return l.shard.live }

// TakeRecords returns the records made since the last call. The next ones are written over spare.
func (l *Leader) TakeRecords(spare []byte) []byte {
	records := l.records.Data
	l.records.Data = spare[:0]
	return records
}

// HasRecords reports whether TakeRecords would return any.
func (l *Leader) HasRecords() bool { return len(l.records.Data) > 0 }

// commit is the only way that a leader changes the shard.
func (l *Leader) commit(r record) {
	l.shard.write(&l.records, r)
	r.apply(l.shard)
	if a, announces := r.(announcer); announces {
		l.canvas.wipe()
		l.out.Event(a.event(&l.canvas))
	}
}

// advance starts a piece of work. The leader's time never runs backwards.
func (l *Leader) advance(now int64) {
	l.now = max(l.now, now)
	l.cool()
}

func (l *Leader) cool() { l.shard.cool(l.shard.shelf.warmLimit) }

// clock is the leader's time as the matcher counts it.
func (l *Leader) clock() time.Duration { return duration(l.now) }

func duration(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

func (l *Leader) newID(kind string) string {
	l.lastID++
	l.packing = append(append(append(l.packing[:0], kind...), l.term...), '-')
	return string(strconv.AppendUint(l.packing, l.lastID, 36))
}
