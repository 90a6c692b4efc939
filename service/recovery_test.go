package service_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
)

func TestAStandbyTakesOverWithEveryTicketAndTheLeadersTime(t *testing.T) {
	for name, end := range map[string]func(process){"killed": process.kill, "stopped": func(p process) { _ = p.Stop() }} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t)
			leader := s.start(s.options(duel))
			s.join("a", 0)
			s.advance(time.Second)

			options := s.options(duel)
			now := options.Now
			options.Now = func() time.Time { return now().Add(24 * time.Hour) } // a wall clock that is a day out
			standby := s.start(options)
			if role := standby.Info().Role; role != service.Standby || standby.Ready() != nil {
				t.Fatalf("the second process is %s: %v", role, standby.Ready())
			}
			end(leader)
			if got := s.status("a"); got.State != codec.Queued || got.WaitedMS != 1000 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestStaleTicketsExpireAfterALongOutage(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	s.join("a", 0)
	s.join("b", 0)
	p.kill()
	s.advance(time.Hour)
	s.start(s.options(duel))
	if got := s.status("a"); got.State != codec.Expired || got.Reason != codec.ReasonMaxWait {
		t.Errorf("got %+v", got)
	}
}

// limit makes a stream refuse every message that Muster writes or, with -1, none.
func (s *system) limit(stream string, messageBytes int32) {
	config := s.stream(stream).CachedInfo().Config
	config.MaxMsgSize = messageBytes
	must(s.js.UpdateStream(s.Context(), config))
}

func TestTheNextLeaderSendsEventsThatWereLeftUnsent(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	formed := s.subscribe("mm.match.formed.duel")
	s.limit("MM_EVENTS", 1)
	s.join("a", 0)
	s.join("b", 0)
	s.advance(time.Second)
	match := s.status("a").Match.ID
	s.eventually("it is not ready", func() bool { return p.Ready() != nil })
	p.kill()

	s.limit("MM_EVENTS", -1)
	options := s.options(duel)
	options.Events = codec.JSON
	s.start(options)
	msg := s.next(formed)
	if event := must(codec.DecodeEvent(msg.Subject, msg.Data)).(*codec.MatchEvent); event.ID != match || codec.FormatOf(msg.Data) != codec.MessagePack {
		t.Errorf("got %q, want match %s as it was committed", msg.Data, match)
	}
}

func TestAJournalThatRefusesWritesMeansBusyUntilItTakesThem(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	s.join("a", 0)
	s.limit("MM_JOURNAL_main", 1)
	if err := s.ask("mm.queue.duel.join", `{"ticket":"b","players":[{"id":"b","rating":0}]}`); !errors.Is(err, codec.Busy) {
		t.Fatalf("got %v", err)
	}
	s.eventually("it says busy without leading", func() bool {
		msg, err := s.nc.Request("mm.queue.duel.stats", nil, time.Second)
		return err == nil && msg.Header.Get(codec.ErrorCodeHeader) == "503" && p.Ready() != nil
	})

	s.limit("MM_JOURNAL_main", -1)
	s.eventually("it is ready", func() bool { return p.Ready() == nil })
	if counts := must(s.client.Stats(t.Context(), "duel")); counts.Joined != 1 || counts.Waiting != 1 {
		t.Errorf("the refused join left a trace: %+v", counts)
	}
}

func TestAStrayMessageInTheJournalEndsNoTermAndLosesNothing(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	for _, id := range []string{"a", "b"} {
		must(s.js.Publish(t.Context(), "mm.journal.main", []byte("not an entry")))
		if err := s.ask("mm.queue.duel.join", `{"ticket":"`+id+`","players":[{"id":"`+id+`","rating":0}]}`); err != nil {
			t.Fatal(err) // a fenced leader would not have answered
		}
	}
	p.kill()
	s.start(s.options(duel))
	if counts := must(s.client.Stats(t.Context(), "duel")); counts.Joined != 2 {
		t.Errorf("got %+v", counts)
	}
}

func TestAJournalThatCannotBeReadIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*system){
		"or a newer one": func(s *system) {
			must(s.js.PublishMsg(s.Context(), &nats.Msg{Subject: "mm.journal.main", Header: nats.Header{"Muster-Format": {"99"}}, Data: []byte{3}}))
		},
		"restore it from a backup": func(s *system) { s.check(s.stream("MM_JOURNAL_main").Purge(s.Context())) },
		"has lost its start": func(s *system) {
			s.check(s.stream("MM_JOURNAL_main").Purge(s.Context(), jetstream.WithPurgeSequence(2)))
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSystem(t)
			s.check(s.start(s.options(duel)).Stop())
			spoil(s)
			if _, err := service.Start(t.Context(), s.connect(), s.options(duel)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestADeletedJournalStartsEmptyOnlyOnPurpose(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	s.join("a", 0)
	s.check(s.js.DeleteStream(t.Context(), "MM_JOURNAL_main"))
	s.check(s.nc.Publish("mm.queue.duel.leave", []byte(`{"ticket": "a"}`)))
	s.eventually("it stops", func() bool { return errors.Is(p.Err(), service.ErrDamaged) })

	options := s.options(duel)
	if _, err := service.Start(t.Context(), s.connect(), options); !errors.Is(err, service.ErrDamaged) {
		t.Fatalf("a process that had not seen the journal got %v", err)
	}
	options.Recover = 1
	s.start(options)
	s.join("b", 0)
	if counts := must(s.client.Stats(t.Context(), "duel")); counts.Joined != 1 {
		t.Errorf("got %+v", counts)
	}
}

// churn joins tickets that are large, so that few of them fill a journal, and that pair off at once.
func (s *system) churn(round, tickets int) {
	var batch codec.Batch
	for i := range tickets {
		join := solo(fmt.Sprintf("r%d-%d", round, i), 0)
		join.Players[0].Data = strings.Repeat("x", codec.MaxTextBytes)
		batch.Requests = append(batch.Requests, codec.BatchItem{Join: &join})
		if len(batch.Requests) == 50 {
			must(s.client.Batch(s.Context(), "duel", batch))
			batch.Requests = nil
		}
	}
	s.advance(time.Second)
}

func TestSnapshotsKeepTheJournalSmallAndLoseNothing(t *testing.T) {
	s := newSystem(t)
	const yaml, rounds, tickets = "max_retained: 300\n" + duel, 8, 1500 // one tick's events outgrow a message
	leader, standby := s.start(s.options(yaml)), s.start(s.options(yaml))
	s.join("patient", 5000)
	for round := range rounds {
		s.churn(round, tickets)
	}
	want := *must(s.client.Stats(t.Context(), "duel"))
	want.RecentWaitMS = 0 // each leader learns it afresh
	s.eventually("all events are stored", func() bool { return s.stream("MM_EVENTS").CachedInfo().State.Msgs == rounds*tickets/2 })
	const written = rounds * tickets * 2 * codec.MaxTextBytes
	s.eventually("the journal is trimmed", func() bool { return s.stream("MM_JOURNAL_main").CachedInfo().State.Bytes < written/2 })

	for i, restart := range []func(){leader.kill, func() { standby.kill(); s.start(s.options(yaml)) }} {
		restart()
		if got := *must(s.client.Stats(t.Context(), "duel")); got != want || got.Waiting != 1 {
			t.Errorf("after restart %d: got %+v, want %+v", i, got, want)
		}
		last := "r" + strconv.Itoa(rounds-1) + "-" + strconv.Itoa(tickets-1)
		if got := s.status(last); got.State != codec.Matched || s.status("patient").WaitedMS != rounds*1000 {
			t.Errorf("after restart %d: got %+v", i, got)
		}
	}
	if got := s.stream("MM_EVENTS").CachedInfo().State.Msgs; got != rounds*tickets/2 {
		t.Errorf("%d events are stored", got)
	}
}
