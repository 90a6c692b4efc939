package service

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service/internal/journal"
)

const (
	pollInterval = 40 * time.Millisecond
	// silenceLimit is how long a leader may be subscribed but unresponsive, as a frozen process is.
	// One whose connection is gone is replaced at once.
	silenceLimit    = 750 * time.Millisecond
	minPingTimeout  = 200 * time.Millisecond
	takeoverTimeout = time.Second
	// termLength is in base 32, so a term is 80 random bits.
	termLength = 16
)

// victory is a takeover: the journal's last entry is the new term's.
type victory struct {
	term     string
	replica  *journal.Replica
	presence *nats.Subscription
}

// follower keeps a replica of the shard up to date, and takes over when the leader is gone.
type follower struct {
	*Service
	replica *journal.Replica
	// heard is when the leader last answered or appended.
	heard time.Time
	// stopRefusing is set while this process answers busy because the journal refuses it.
	stopRefusing func()
	reported     string
}

// follow returns a victory, or nil once ctx ends or the service cannot go on.
func (s *Service) follow(ctx context.Context) (*victory, error) {
	f := follower{Service: s, replica: s.journal.NewReplica(), heard: time.Now()}
	defer f.endRefusal()
	for ; ctx.Err() == nil; pause(ctx, pollInterval) {
		won, err := f.step(ctx)
		switch {
		case won != nil:
			return won, nil
		case err == nil || ctx.Err() != nil:
		case errors.Is(err, journal.ErrUnreadable):
			return nil, err
		case s.nc.IsClosed():
			return nil, nats.ErrConnectionClosed
		default:
			if err := f.recover(ctx, err); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

func (f *follower) step(ctx context.Context) (*victory, error) {
	before := f.replica.Sequence()
	if err := f.replica.CatchUp(ctx); err != nil {
		return nil, err
	}
	if f.replica.Sequence() != before {
		f.heard = time.Now()
	}
	if f.leaderLives(ctx) || ctx.Err() != nil {
		return nil, nil
	}
	if err := f.replica.CatchUp(ctx); err != nil {
		return nil, err
	}
	return f.takeOver(ctx)
}

// leaderLives asks the leader of the journal's last term. A wrong "no" is safe: the takeover fences that leader.
func (f *follower) leaderLives(ctx context.Context) bool {
	if f.replica.Term == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, max(silenceLimit-time.Since(f.heard), minPingTimeout))
	defer cancel()
	pong, err := f.nc.RequestWithContext(ctx, f.presenceSubject(f.replica.Term), nil)
	if err != nil {
		return false
	}
	if ms, err := strconv.ParseInt(string(pong.Data), 10, 64); err == nil {
		f.clock.set(ms)
	}
	f.heard, f.reported = time.Now(), ""
	f.endRefusal()
	f.setRole(Standby, nil)
	return true
}

func (s *Service) presenceSubject(term string) string {
	return string(s.options.Prefix) + ".leader." + s.options.Shard + "." + term
}

func (f *follower) takeOver(ctx context.Context) (*victory, error) {
	if f.clock.ms() < f.replica.AtMS {
		f.clock.set(f.replica.AtMS)
	}
	term, clock := strings.ToLower(rand.Text()[:termLength]), f.clock
	// Subscribed before the append, or another standby could read it and find nobody there.
	presence, err := f.nc.Subscribe(f.presenceSubject(term), func(ping *nats.Msg) {
		_ = ping.Respond(strconv.AppendInt(nil, clock.ms(), 10)) // a lost answer is asked for again
	})
	if err != nil {
		return nil, err
	}
	if _, err := f.journal.Append(ctx, &journal.Entry{Term: term, AtMS: clock.ms()}, takeoverTimeout); err != nil {
		return nil, errors.Join(err, presence.Unsubscribe())
	}
	return &victory{term, f.replica, presence}, nil
}

// recover deals with a failed read or takeover. It returns an error only if the service cannot go on.
func (f *follower) recover(ctx context.Context, cause error) error {
	lostRace := errors.Is(cause, journal.ErrFenced)
	if !lostRace {
		f.setRole(Recovering, cause)
		if cause.Error() != f.reported {
			f.reported = cause.Error()
			f.log.Warn("the journal is out of reach; trying again", "cause", cause)
		}
	}
	if !lostRace && !passing(cause) {
		f.endRefusal()
		f.stopRefusing = f.refuseRequests(cause)
		pause(ctx, retryPause)
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return nil
	}
	// The streams may have been deleted, or the store emptied, under a running service.
	stream, err := f.ensureStreams(ctx)
	if err != nil {
		f.log.Debug("the streams are out of reach", "cause", err)
		return nil
	}
	return f.replica.Reconcile(stream)
}

func (f *follower) endRefusal() {
	if f.stopRefusing != nil {
		f.stopRefusing()
		f.stopRefusing = nil
	}
}
