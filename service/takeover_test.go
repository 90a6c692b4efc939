package service_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

func (s *system) awaitDifferences(p process, want ...string) {
	s.Helper()
	s.eventually("the differences are "+strings.Join(want, "; "), func() bool { return slices.Equal(p.Info().ConfigDifferences, want) })
}

func TestAQueueKeepsItsLastRulesWhileATicketNeedsThem(t *testing.T) {
	const last = "queues: {duel: {teams: [2, 2], rating_gap: 10, max_wait: 1h, on_timeout: start, min_players: 4}}"
	for name, change := range map[string][2]string{
		"smaller teams": {"[2, 2]", "[1, 1, 1, 1]"},
		"needs a tier":  {"rating_gap: 10", "rating_gap: 10, tier_gap: 1"},
		"max_wait":      {"1h", "1s"},
		"ticket_ttl":    {"1h", "1h, ticket_ttl: 1s"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t)
			first, other := s.start(s.options(last)), strings.Replace(last, change[0], change[1], 1)
			if err := s.ask("mm.queue.duel.join", `{"ticket":"t","players":[{"id":"a","rating":0},{"id":"b","rating":0}]}`); err != nil {
				t.Fatal(err)
			}
			first.kill()
			s.start(s.options(other)).kill() // what it keeps must outlive it too
			third := s.start(s.options(other))
			s.advance(10 * time.Second)
			if got := s.status("t"); got.State != codec.Queued {
				t.Fatalf("got %+v", got)
			}
			s.awaitDifferences(third, "queues.duel has other rules here than in force")
			must(s.client.Leave(t.Context(), "duel", codec.Leave{Ticket: "t"}))
			s.awaitDifferences(third)
		})
	}
}

func TestRulesThatLoseNothingAreInForceAtOnce(t *testing.T) {
	s := newSystem(t)
	first := s.start(s.options(duel))
	s.join("a", 0)
	s.join("b", 500)
	first.kill()
	second := s.start(s.options("queues: {duel: {teams: [1, 1], rating_gap: 500}}"))
	s.advance(time.Second)
	if got, differences := s.status("a").State, second.Info().ConfigDifferences; got != codec.Matched || len(differences) > 0 {
		t.Errorf("%s, with the differences %q", got, differences)
	}
}

func TestABuiltInQueueDoesNotReplaceAConfiguredOne(t *testing.T) {
	s := newSystem(t)
	s.start(s.options(duel)).kill()
	options := s.options(duel)
	options.Config = nil
	p := s.start(options)
	s.join("a", 0)
	s.join("b", 40) // within the built-in rating_gap
	s.advance(time.Second)
	if got := s.status("a").State; got != codec.Queued {
		t.Errorf("got %s", got)
	}
	s.awaitDifferences(p, "queues.duel has other rules here than in force")
}

func TestOnlyAReloadLowersRetention(t *testing.T) {
	s := newSystem(t)
	const lower = "{max_retained: 1, event_retention: 1h, event_max_bytes: 1MiB, queues: {duel: {teams: [1, 1], rating_gap: 10, retain: 1s}}}"
	first := s.start(s.options("queues: {duel: {teams: [1, 1], rating_gap: 10, retain: 1s}}"))
	first.Reload(config.Parse([]byte("queues: {duel: {teams: [1, 1], rating_gap: 10, retain: 5h}}")))
	s.join("a", 0)
	s.join("b", 0)
	s.advance(time.Second)
	s.status("a")
	second := s.start(s.options(lower))
	second.Reload(config.Parse([]byte(lower))) // on a standby it changes nothing
	first.kill()
	s.status("a")
	s.advance(2 * time.Hour)
	if got := s.status("a").State; got != codec.Matched {
		t.Errorf("got %s", got)
	}
	s.awaitDifferences(second, "queues.duel.retain is 1s here, but 5h0m0s in force", "max_retained is 1 here, but 1000000 in force",
		"event_retention is 1h0m0s here, but 24h0m0s in force", "event_max_bytes is 1048576 here, but 1073741824 in force")

	second.Reload(config.Parse([]byte(lower)))
	s.advance(time.Second)
	if err := s.ask("mm.queue.duel.status", `{"ticket":"a"}`); !errors.Is(err, codec.NotFound) {
		t.Errorf("after a reload: got %v", err)
	}
	if limits := s.stream("MM_EVENTS").CachedInfo().Config; limits.MaxAge != time.Hour || limits.MaxBytes != 1<<20 {
		t.Errorf("after a reload: %v, %d bytes", limits.MaxAge, limits.MaxBytes)
	}
	s.awaitDifferences(second)
}

func TestARemovedQueueIsDroppedOnceItHoldsNothing(t *testing.T) {
	s := newSystem(t)
	const other = "queues: {other: {teams: [2], rating_gap: .inf}}"
	s.start(s.options(duel)).kill()
	for _, want := range [][]string{{"duel", "other"}, {"other"}} {
		p := s.start(s.options(other))
		if got := p.Info().Queues; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		p.kill()
	}
}
