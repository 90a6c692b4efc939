package service

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/service/internal/coder"
)

const (
	serviceName = "muster"
	// rollCallWait is how long the processes of a system get to answer.
	rollCallWait = 150 * time.Millisecond
)

// advertise lists the service in `nats service ls`. Requests do not go through micro, whose endpoints would reorder them.
func (s *Service) advertise() (micro.Service, error) {
	return micro.AddService(s.nc, micro.Config{
		Name:        serviceName,
		Version:     semantic(s.options.Version),
		Description: "Matchmaking: requests go to " + s.options.Prefix.Request("<queue>", "<op>"),
		Metadata:    map[string]string{"shard": s.options.Shard, "prefix": string(s.options.Prefix), "format": strconv.Itoa(coder.Version)},
	})
}

// yieldsToOlder reports whether a process of an older format should get the takeover. This one's first entry would
// stop them all and, in a cluster, their NATS nodes. So the format rises only when the last has been upgraded, or fails to lead.
func (f *follower) yieldsToOlder(ctx context.Context) bool {
	if f.replica.Term == "" || f.replica.Version == coder.Version {
		return false
	}
	if f.yieldedTerm != f.replica.Term {
		f.yieldedTerm, f.yieldedAt = f.replica.Term, time.Now()
	}
	return time.Since(f.yieldedAt) < stuckLimit && f.hasOlderPeer(ctx)
}

func (s *Service) hasOlderPeer(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, rollCallWait)
	defer cancel()
	subject, _ := micro.ControlSubject(micro.PingVerb, serviceName, "") // it fails only without a name
	answers, err := s.nc.SubscribeSync(s.nc.NewInbox())
	if err != nil {
		return false
	}
	defer answers.Unsubscribe() //nolint:errcheck // fails only on a closed connection, which has no subscriptions
	if s.nc.PublishRequest(subject, answers.Subject, nil) != nil {
		return false
	}
	for {
		msg, err := answers.NextMsgWithContext(ctx)
		if err != nil {
			return false
		}
		var peer micro.Ping
		if json.Unmarshal(msg.Data, &peer) != nil || peer.Metadata["shard"] != s.options.Shard || peer.Metadata["prefix"] != string(s.options.Prefix) {
			continue
		}
		if format, _ := strconv.Atoi(peer.Metadata["format"]); format < coder.Version { // format 2 gives none
			return true
		}
	}
}
