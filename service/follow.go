package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/internal/journal"
)

const (
	pollInterval = 40 * time.Millisecond
	// silenceLimit is how long a leader may be subscribed but unresponsive, as a frozen process is.
	// One whose connection is gone is replaced at once.
	silenceLimit = 750 * time.Millisecond
	// stuckLimit is how long a leader may answer pings but append nothing, as one that hangs on a write does.
	stuckLimit       = 3 * probeInterval
	firstPingTimeout = 100 * time.Millisecond
	minPingTimeout   = 200 * time.Millisecond
	takeoverTimeout  = time.Second
	// termLength is in base 32, so a term is 80 random bits.
	termLength = 16
	// offerToLead is the body of a ping from a standby that could take joins.
	offerToLead = "ready"
)

// takeover is a term that has been won: the journal's last entry is the new term's.
type takeover struct {
	term    string
	replica *journal.Replica
	pings   *nats.Subscription
	// leading is the context that ends when the service stops or the leader resigns.
	leading context.Context
	resign  context.CancelCauseFunc
}

// follower keeps a replica of the shard up to date, and takes over when the leader is gone.
type follower struct {
	*Service
	replica *journal.Replica
	// appended is when the journal last grew, and heard when it did or the leader answered.
	appended, heard time.Time
	// stopRefusing is set while this process answers busy because the journal refuses it.
	stopRefusing func()
	reported     string
	// yieldedAt is since when this process has left the takeover from yieldedTerm to an older one.
	yieldedTerm string
	yieldedAt   time.Time
}

// follow returns a takeover, or nil once ctx ends or the service cannot go on.
func (s *Service) follow(ctx context.Context) (*takeover, error) {
	f := follower{Service: s, replica: s.journal.NewReplica()}
	defer f.endRefusal()
	for ; ctx.Err() == nil; sleep.For(ctx, pollInterval) {
		won, err := f.step(ctx)
		switch {
		case won != nil:
			return won, nil
		case err == nil || ctx.Err() != nil:
		case errors.Is(err, journal.ErrUnreadable):
			return nil, err
		case errors.Is(err, errWrongConfig):
			if err := f.standAside(ctx, err); err != nil {
				return nil, err
			}
		case s.nc.IsClosed():
			return nil, nats.ErrConnectionClosed
		default:
			if err := f.handleFailure(ctx, err); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// step takes over only if the journal has stood still since its last leader was found gone.
// Otherwise it would depose a leader that is merely slow to answer, or the standby that has just won.
func (f *follower) step(ctx context.Context) (*takeover, error) {
	if err := f.gatherWatermarks(ctx); err != nil {
		return nil, err
	}
	if _, err := f.catchUp(ctx); err != nil {
		return nil, err
	}
	for !f.leaderLives(ctx) {
		switch moved, err := f.catchUp(ctx); {
		case err != nil:
			return nil, err
		case moved:
		case f.yieldsToOlder(ctx):
			return nil, nil
		default:
			return f.takeOver(ctx)
		}
	}
	f.reported, f.verified.eventsUnchecked = "", false
	f.endRefusal()
	f.compareConfigs(f.replica.Shard)
	f.setRole(Standby, f.options.Admit())
	return nil, nil
}

func (f *follower) catchUp(ctx context.Context) (moved bool, err error) {
	before := f.replica.Sequence()
	err = f.replica.CatchUp(ctx)
	moved = f.replica.Sequence() != before
	if moved {
		f.heard, f.appended = time.Now(), time.Now()
	}
	return moved, err
}

// leaderLives asks the leader of the journal's last term. A wrong "no" is safe: the takeover fences that leader.
func (f *follower) leaderLives(ctx context.Context) bool {
	if f.replica.Term == "" || time.Since(f.appended) > stuckLimit {
		return false
	}
	// A ping that was on its way when the leader died is never answered, but the next one finds nobody there.
	err := f.ping(ctx, firstPingTimeout)
	if errors.Is(err, context.DeadlineExceeded) {
		err = f.ping(ctx, max(silenceLimit-time.Since(f.heard), minPingTimeout))
	}
	return err == nil
}

func (f *follower) ping(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var offer []byte
	if f.options.Admit() == nil {
		offer = []byte(offerToLead)
	}
	asked := f.clock.ms()
	pong, err := f.nc.RequestWithContext(ctx, f.pingSubject(f.replica.Term), offer)
	if err != nil {
		return err
	}
	// A time within the round trip agrees with this clock. Taking it would lose the pong's delay at each takeover.
	if ms, err := strconv.ParseInt(string(pong.Data), 10, 64); err == nil && (ms < asked || ms > f.clock.ms()) {
		f.clock.set(ms)
	}
	f.heard = time.Now()
	return nil
}

func (s *Service) pingSubject(term string) string {
	return string(s.options.Prefix) + ".leader." + s.options.Shard + "." + term
}

// answerPings tells standbys a term's time, and resigns it if one of them could take the joins that this process refuses.
func (s *Service) answerPings(term string, resign context.CancelCauseFunc) (*nats.Subscription, error) {
	clock := s.clock
	return s.nc.Subscribe(s.pingSubject(term), func(ping *nats.Msg) {
		_ = ping.Respond(strconv.AppendInt(nil, clock.ms(), 10)) // a lost answer is asked for again
		if joinRefusal := s.options.Admit(); joinRefusal != nil && string(ping.Data) == offerToLead {
			resign(joinRefusal)
		}
	})
}

func newTermName() string { return strings.ToLower(rand.Text()[:termLength]) }

func (f *follower) takeOver(ctx context.Context) (*takeover, error) {
	if _, err := f.checkTakeover(f.replica.Shard); err != nil {
		return nil, err
	}
	lost, err := f.lostEvents(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot compare the event stream with the journal: %w", err)
	}
	if f.clock.ms() < f.replica.AtMS {
		f.clock.set(f.replica.AtMS)
	}
	won := &takeover{term: newTermName(), replica: f.replica}
	won.leading, won.resign = context.WithCancelCause(ctx)
	// Subscribed before the append, or another standby could read it and find nobody there.
	pings, err := f.answerPings(won.term, won.resign)
	if err == nil {
		won.pings = pings
		first := &journal.Entry{Term: won.term, Follows: f.replica.Term, AtMS: f.clock.ms()}
		_, err = f.journal.Append(ctx, first, takeoverTimeout)
		if err == nil {
			f.sendAgain(lost)
			return won, nil
		}
		_ = won.pings.Unsubscribe() // fails only on a closed connection, which has no subscriptions
	}
	won.resign(err)
	f.endRefusal()
	if !errors.Is(err, journal.ErrFenced) && !isTransient(err) && ctx.Err() == nil {
		// Only here is it known that nobody leads. A busy would otherwise overtake the leader's replies.
		f.stopRefusing = f.refuseRequests(err)
	}
	return nil, err
}

// sendAgain has the new term send the events that the stream has lost, before any other.
func (f *follower) sendAgain(lost []journal.Announcement) {
	f.verified.eventsUnchecked = false
	if len(lost) > 0 {
		f.log.Error("the event stream has lost events; sending again those that the journal still holds",
			"stream", f.options.Prefix.EventStream(), "events", len(lost), "since", lost[0].Stored)
		f.replica.Unpublished = append(lost, f.replica.Unpublished...)
	}
}

// handleFailure deals with a failed read or takeover. It returns an error only if the service cannot go on.
func (f *follower) handleFailure(ctx context.Context, cause error) error {
	// A lost race is the usual end of a takeover, and a node that lags the usual cause of a journal that seems incomplete.
	if !errors.Is(cause, journal.ErrFenced) && !errors.Is(cause, journal.ErrIncomplete) {
		f.reportTrouble(ctx, slog.LevelWarn, "the journal is out of reach; trying again", cause)
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return nil
	}
	switch err := f.checkJournal(ctx, cause); {
	case err == nil:
	case errors.Is(err, journal.ErrUnreadable), errors.Is(err, errWrongConfig), errors.Is(err, ErrDamaged) && !f.verified.isReplicated:
		return err
	case errors.Is(err, ErrDamaged): // a whole node may come back, and would need this process's NATS node for a majority
		f.reportTrouble(ctx, slog.LevelError, "not serving, unless a node with the whole journal comes back", err)
	case isTransient(err):
		f.log.Debug("the streams are out of reach", "cause", err)
	default:
		f.reportTrouble(ctx, slog.LevelWarn, "the journal is not whole; trying again", err)
	}
	return nil
}

// reportTrouble logs a cause once, and waits a little if it will not pass by itself.
func (f *follower) reportTrouble(ctx context.Context, level slog.Level, message string, cause error) {
	f.setRole(Recovering, cause)
	if cause.Error() != f.reported {
		f.reported = cause.Error()
		f.log.Log(ctx, level, message, "cause", cause)
	}
	if !isTransient(cause) {
		sleep.For(ctx, retryPause)
	}
}

func (f *follower) endRefusal() {
	if f.stopRefusing != nil {
		f.stopRefusing()
		f.stopRefusing = nil
	}
}
