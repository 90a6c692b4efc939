package state

import (
	"math"
	"strconv"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/coder"
	"github.com/muster/muster/service/internal/store"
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
	// SkipBands leaves out eta.updated, which is most of the work of a quiet queue, for a caller who would drop it.
	SkipBands bool

	store  *store.Shard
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
	// separateIDs is set by [Leader.SeparateIDs].
	separateIDs bool
	// keepLoaded is how many retained tickets may stay out of the archive.
	keepLoaded int

	// queues holds every queue, by name. Those that the config has are in runtimes too, and in
	// served with the largest matches first, so that a small mode does not take all the players whom they share.
	queues   []*store.Queue
	runtimes map[*store.Queue]*queueRuntime
	served   []*queueRuntime

	tickedAt, nextTick int64
	timers             timers
	// ticking holds the queues whose tick has work left, in the order of their next slices.
	ticking []*queueRuntime
	// alive has the live tickets of queues with ticket_ttl.
	alive map[*store.Ticket]liveness
	// told has the last ETA sent to each queued ticket with notify, in whole seconds.
	told map[*store.Ticket]int64
	// unnotified has the proposed matches with answers that their players have yet to hear of.
	unnotified map[*store.Match]bool

	// Reused, to spare an allocation for each ticket.
	views       views
	saidPlayers []codec.Player
	players     []matcher.Player
	waits       []Wait
}

// Lead puts a leader in charge of the shard, which must have had none before. term must be
// a name that no other leader of any shard has used. The leader's first records are those of
// the takeover: ready checks start again, and tickets that the config cannot seat expire.
func (s *Shard) Lead(cfg *config.Config, term string, now int64, out Output) *Leader {
	l := &Leader{
		store: s.store, out: out, term: term, started: now, now: now, keepLoaded: store.UsualLoaded,
		timers: timers{until: math.MaxInt64}, runtimes: map[*store.Queue]*queueRuntime{},
		alive: map[*store.Ticket]liveness{}, told: map[*store.Ticket]int64{}, unnotified: map[*store.Match]bool{},
	}
	l.Configure(cfg, now)
	for _, q := range l.served {
		for _, m := range q.ReadyChecks() {
			l.restartReadyCheck(m)
		}
	}
	return l
}

// Live counts the shard's queued and proposed tickets.
func (l *Leader) Live() int { return l.store.Usage().Live }

// TakeRecords returns the records made since the last call. The next ones are written over spare.
func (l *Leader) TakeRecords(spare []byte) []byte {
	records := l.records.Data
	l.records.Data = spare[:0]
	return records
}

// HasRecords reports whether TakeRecords would return any.
func (l *Leader) HasRecords() bool { return len(l.records.Data) > 0 }

// commit is the only way that a leader changes the shard.
func (l *Leader) commit(r store.Record) {
	l.store.Commit(&l.records, r)
	if event := l.views.eventOf(r); event != nil {
		l.out.Event(event)
	}
}

// advance starts a piece of work. The leader's time never runs backwards.
func (l *Leader) advance(now int64) {
	l.now = max(l.now, now)
	l.release()
}

// release must not be called by one who holds a view, an ended ticket or a formed match, and will go on to use it.
func (l *Leader) release() {
	l.views.reuse()
	l.store.Archive(l.keepLoaded)
}

// clock is the leader's time as the matcher counts it.
func (l *Leader) clock() time.Duration { return duration(l.now) }

func duration(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

func (l *Leader) newID(kind string) string {
	l.lastID++
	return kind + l.term + "-" + strconv.FormatUint(l.lastID, 36)
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
