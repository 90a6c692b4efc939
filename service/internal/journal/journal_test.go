package journal

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestAnUnansweredAppendIsSentAgainAndStoredOnce(t *testing.T) {
	for name, c := range map[string]struct {
		// first is what becomes of the first copy.
		first func(*nats.Msg)
		want  error
	}{
		"it is lost":                 {func(msg *nats.Msg) { msg.Subject = "nowhere" }, nil},
		"its ack is lost":            {func(msg *nats.Msg) { msg.Reply = "" }, nil},
		"another leader comes first": {func(msg *nats.Msg) { msg.Reply, msg.Data = "", []byte("another's") }, ErrFenced},
	} {
		nc, j := newJournal(t)
		stream, copies := j.subject, 0
		j.subject = "relay"
		must(nc.Subscribe(j.subject, func(msg *nats.Msg) {
			passed := &nats.Msg{Subject: stream, Reply: msg.Reply, Header: msg.Header, Data: msg.Data}
			copies++
			if copies == 1 {
				c.first(passed)
			}
			_ = nc.PublishMsg(passed) // a failure shows as a time-out
		}))
		for sequence := uint64(1); sequence <= 2; sequence++ {
			if got, err := j.Append(t.Context(), &Entry{Term: "t"}, time.Minute); !errors.Is(err, c.want) || err == nil && got != sequence {
				t.Errorf("%s: append %d gave %d, %v", name, sequence, got, err)
			}
		}
	}
}
