package service

import (
	"cmp"
	"errors"
	"time"

	"github.com/muster/muster/matcher"
)

const (
	// Upkeep is done on the way, once it is upkeepInterval old. It wakes the loop only after upkeepPatienceMS.
	upkeepInterval   = 250 * time.Millisecond
	upkeepPatienceMS = 1000
	// probeInterval is how soon an idle leader finds out that it has been deposed or cannot write.
	probeInterval   = 5 * time.Second
	maxBacklogBytes = 64 << 20
)

var errEventBacklog = errors.New("events are made faster than they can be stored; try again later")

// upkeep is what a term tracks between requests.
type upkeep struct {
	// lastUpkeep is when upkeep was last done, and upkeepMS the same by the shard's clock.
	lastUpkeep time.Time
	upkeepMS   int64
	// joinRefusal is why joins are refused, if they are.
	joinRefusal error
	// probe asks for an entry even if it is empty.
	probe bool
	// lastCommit is when the latest append began.
	lastCommit   time.Time
	backlogBytes int
	// lastEvents is the last entry that had events; markedPublished is what the journal says of them.
	lastEvents, markedPublished uint64
	// failures holds the count last seen of each script's failed calls.
	failures map[fallible]uint64
}

// fallible is a script that counts its failed calls.
type fallible interface {
	matcher.Script
	Failures() (count uint64, first error)
}

func (t *term) upkeepAt() int64 { return t.upkeepMS + upkeepPatienceMS }

func (t *term) doUpkeep() {
	t.lastUpkeep, t.upkeepMS = time.Now(), t.now
	backlog, outboxErr := t.outbox.Backlog()
	joinRefusal := cmp.Or(t.options.Admit(), t.quotaRefusal())
	if joinRefusal == nil && backlog > maxBacklogBytes {
		joinRefusal = cmp.Or(outboxErr, errEventBacklog)
	}
	t.setJoinRefusal(joinRefusal)
	t.backlogBytes = backlog
	t.advanceTakeover()
	t.compareConfigs(t.shard)
	t.setRole(Leader, cmp.Or(joinRefusal, outboxErr))

	unmarked := t.markedPublished < t.lastEvents && t.outbox.Published() > t.markedPublished
	t.probe = unmarked || time.Since(t.lastCommit) >= probeInterval
	t.metrics.setDepths(t.leader.Counts(), backlog)
	t.reportScripts()
}

func (t *term) setJoinRefusal(cause error) {
	switch {
	case cause != nil && t.joinRefusal == nil:
		t.log.Warn("refusing joins", "cause", cause)
	case cause == nil && t.joinRefusal != nil:
		t.log.Info("taking joins again")
	}
	t.joinRefusal = cause
}

// reportScripts counts each script's failures and logs its first.
func (t *term) reportScripts() {
	seen, byQueue := map[fallible]uint64{}, map[string]uint64{}
	for name, queue := range t.rules.Queues {
		script, counts := queue.Rules.Script.(fallible)
		if !counts {
			continue
		}
		count, first := script.Failures()
		before := t.failures[script]
		if before == 0 && count > 0 {
			t.log.Error("a script failed; each failure refuses one candidate, and is counted but not logged", "queue", name, "cause", first)
		}
		t.metrics.scriptErrors.WithLabelValues(name).Add(float64(count - before))
		seen[script], byQueue[name] = count, count
	}
	t.failures = seen
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scriptErrors = byQueue
}
