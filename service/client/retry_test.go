package client_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/embedded"
)

// puppet stands in for the service on a real NATS server, so that a test decides each request's fate.
type puppet struct {
	*testing.T
	nc       *nats.Conn
	requests *nats.Subscription
	client   *client.Client
}

func newPuppet(t *testing.T, options client.Options, natsConfig string) *puppet {
	t.Helper()
	t.Parallel()
	file := filepath.Join(t.TempDir(), "nats.conf")
	check(t, os.WriteFile(file, []byte(natsConfig), 0o600))
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir(), ConfigFile: file, Logger: slog.New(slog.DiscardHandler)}))
	t.Cleanup(server.Close)
	p := &puppet{T: t, nc: must(server.Connect())}
	t.Cleanup(p.nc.Close)
	p.requests = must(p.nc.SubscribeSync("mm.queue.duel.>"))
	check(t, p.nc.Flush())
	nc := must(nats.Connect(server.URL(), nats.UserInfo("backend", "pw"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	t.Cleanup(nc.Close)
	p.client = must(client.New(nc, options))
	t.Cleanup(p.client.Close)
	return p
}

func (p *puppet) next() (*nats.Msg, codec.Body) {
	p.Helper()
	return p.decode(must(p.requests.NextMsg(patience)))
}

func (p *puppet) decode(msg *nats.Msg) (*nats.Msg, codec.Body) {
	request, err := codec.DecodeRequest(codec.DefaultPrefix.Route(msg.Subject), msg.Data)
	if err != nil {
		p.Errorf("the client sent a bad request: %v", err)
	}
	return msg, request.Body
}

func answer(msg *nats.Msg, reply codec.Reply) {
	response := nats.NewMsg(msg.Reply)
	if _, refused := reply.(*codec.Refusal); refused {
		response.Header.Set(codec.ErrorCodeHeader, "400")
	}
	response.Data = must(codec.FormatOf(msg.Data).Append(nil, reply))
	_ = msg.RespondMsg(response) // fails only once the test is over
}

// serve answers every request from now on. A nil reply is silence.
func (p *puppet) serve(reply func(codec.Body) codec.Reply) {
	go func() {
		for msg, err := range p.requests.Msgs() {
			if err != nil {
				return
			}
			if _, body := p.decode(msg); body != nil {
				if reply := reply(body); reply != nil {
					answer(msg, reply)
				}
			}
		}
	}()
}

func queued(join *codec.Join) *codec.TicketState {
	return &codec.TicketState{Ticket: join.Ticket, State: codec.Queued}
}

func refusal(code codec.Code) *codec.Refusal { return &codec.Refusal{Error: codec.Errorf(code, "no")} }

func (p *puppet) joinInBackground(ctx context.Context, join codec.Join) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := p.client.Join(ctx, "duel", join)
		done <- err
	}()
	return done
}

func TestEveryCopyIsTheSameAndALateReplyCounts(t *testing.T) {
	p := newPuppet(t, client.Options{ShortPatience: patience}, "")
	done := p.joinInBackground(t.Context(), codec.Join{Players: solo("ana", 1).Players})
	silent, body := p.next()
	for range 3 {
		again, _ := p.next()
		if !slices.Equal(again.Data, silent.Data) {
			t.Errorf("sent %q and then %q", silent.Data, again.Data)
		}
		answer(again, refusal(codec.Busy))
	}
	p.next()
	if body.(*codec.Join).Ticket == "" {
		t.Error("the join has no ticket id")
	}
	answer(silent, queued(body.(*codec.Join)))
	check(t, <-done)
}

func TestEachKindOfFailureEndsInItsOwnError(t *testing.T) {
	const short = 200 * time.Millisecond
	for name, c := range map[string]struct {
		queue    string
		patience time.Duration
		reply    codec.Reply
		want     error
	}{
		"overload":      {"duel", time.Hour, refusal(codec.Busy), codec.Busy},
		"refusal":       {"duel", time.Hour, refusal(codec.Closed), codec.Closed},
		"unknown queue": {"dule", time.Hour, nil, client.ErrNotServed},
		"illegal queue": {"duel.>", time.Hour, nil, codec.Invalid},
		"silence":       {"duel", short, nil, client.ErrNoReply},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPuppet(t, client.Options{Patience: c.patience, ShortPatience: short}, "")
			p.serve(func(codec.Body) codec.Reply { return c.reply })
			if _, err := p.client.Join(t.Context(), c.queue, solo("ana", 1)); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestAnOutageOutlastsTheShortPatience(t *testing.T) {
	p := newPuppet(t, client.Options{ShortPatience: time.Nanosecond}, "")
	done := p.joinInBackground(t.Context(), solo("ana", 1))
	for range 3 {
		msg, _ := p.next()
		answer(msg, &codec.Refusal{Error: &codec.Error{Code: codec.Busy, Outage: true}})
	}
	p.serve(func(body codec.Body) codec.Reply { return queued(body.(*codec.Join)) })
	check(t, <-done)
}

func TestOnAClusterAnUnknownQueueIsAwaited(t *testing.T) {
	p := newPuppet(t, client.Options{ShortPatience: time.Nanosecond}, "cluster {name: c}")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := p.client.Stats(ctx, "electing"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestMissingPermissionIsNamed(t *testing.T) {
	p := newPuppet(t, client.Options{Patience: time.Hour}, `authorization {users: [{user: backend, password: pw, permissions: {publish: "x"}}]}`)
	if _, err := p.client.Stats(t.Context(), "duel"); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("got %v", err)
	}
}

func TestARequestByTicketIsRetriedByMatch(t *testing.T) {
	for _, body := range []codec.Body{
		&codec.Requeue{Ticket: "t"}, &codec.Assign{Ticket: "t", Connection: "c"}, &codec.Swap{Ticket: "t", Players: []string{"a", "b"}},
		&codec.Accept{Ticket: "t", Player: "a"}, &codec.Decline{Ticket: "t", Player: "a"},
	} {
		t.Run(string(body.Op()), func(t *testing.T) {
			p := newPuppet(t, client.Options{}, "")
			go p.client.Do(t.Context(), "duel", body) //nolint:errcheck // never answered
			for copies := 0; copies < 2; {
				msg, sent := p.next()
				if sent.Op() == codec.OpStatus {
					answer(msg, &codec.TicketState{State: codec.Matched, Match: &codec.Match{ID: fmt.Sprint("m", copies)}})
				} else if copies++; !strings.Contains(string(must(codec.JSON.Append(nil, sent))), `"match":"m0"`) {
					t.Errorf("sent %+v", sent)
				}
			}
		})
	}
}

func TestARefusedJoinIsCheckedIfAnotherCopyMayHaveBeenTaken(t *testing.T) {
	for name, c := range map[string]struct {
		refusal codec.Code
		status  codec.Reply
		want    error
	}{
		"taken despite busy":      {codec.Busy, &codec.TicketState{State: codec.Queued}, nil},
		"taken despite a refusal": {codec.AlreadyQueued, &codec.TicketState{State: codec.Queued}, nil},
		"not taken":               {codec.Busy, refusal(codec.NotFound), codec.Busy},
		"another's id":            {codec.Invalid, &codec.TicketState{State: codec.Queued}, codec.Invalid},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPuppet(t, client.Options{ShortPatience: time.Millisecond}, "")
			done := p.joinInBackground(t.Context(), solo("ana", 1))
			p.next()
			p.serve(func(body codec.Body) codec.Reply {
				if body.Op() == codec.OpStatus {
					return c.status
				}
				return refusal(c.refusal)
			})
			if err := <-done; !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

// crowd joins many at once, while the puppet leaves lone requests unanswered until it has seen a batch.
func (p *puppet) crowd(data string, batchReply func(*codec.Batch) codec.Reply) (errs []error) {
	batched := false
	p.serve(func(body codec.Body) codec.Reply {
		if batch, ok := body.(*codec.Batch); ok {
			batched = true
			return batchReply(batch)
		} else if batched {
			return queued(body.(*codec.Join))
		}
		return nil
	})
	errs = make([]error, 200)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() {
			join := solo(fmt.Sprint("p", i), 1)
			join.Players[0].Data = data
			if i == 0 {
				join.Ticket = "not legal"
			}
			state, err := p.client.Join(p.Context(), "duel", join)
			errs[i] = err
			if err == nil && state.Ticket != join.Ticket {
				p.Errorf("%s got the reply of %s", join.Ticket, state.Ticket)
			}
		})
	}
	callers.Wait()
	return errs
}

func each(batch *codec.Batch) codec.Reply {
	var reply codec.BatchReply
	for _, item := range batch.Requests {
		reply.Replies = append(reply.Replies, codec.BatchResult{Result: queued(item.Join)})
	}
	return &reply
}

// Each caller stops after a different number of calls, so the batcher keeps expecting some who never come.
func TestADwindlingCrowdIsServedToTheLast(t *testing.T) {
	p := newPuppet(t, client.Options{}, "")
	p.serve(func(body codec.Body) codec.Reply {
		if batch, ok := body.(*codec.Batch); ok {
			return each(batch)
		}
		return queued(body.(*codec.Join))
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var callers sync.WaitGroup
	for caller := range 50 {
		callers.Go(func() {
			for call := range caller {
				join := solo(fmt.Sprint("p", caller, "-", call), 1)
				if state, err := p.client.Join(ctx, "duel", join); err != nil || state.Ticket != join.Ticket {
					t.Errorf("%s got %+v, %v", join.Ticket, state, err)
				}
			}
		})
	}
	callers.Wait()
}

func TestBatches(t *testing.T) {
	large := strings.Repeat("x", codec.MaxTextBytes)
	for name, c := range map[string]struct {
		format codec.Format
		data   string
		reply  func(*codec.Batch) codec.Reply
	}{
		"small":                        {codec.MessagePack, "", each},
		"stay under the limit":         {codec.MessagePack, large, each},
		"stay under the limit in JSON": {codec.JSON, large, each},
		"send an item alone if the reply has no room": {codec.MessagePack, "", func(batch *codec.Batch) codec.Reply {
			reply := each(batch).(*codec.BatchReply)
			reply.Replies[1] = codec.BatchResult{Error: refusal(codec.TooLarge).Error}
			return reply
		}},
		"go singly if refused as large": {codec.MessagePack, "", func(*codec.Batch) codec.Reply { return refusal(codec.TooLarge) }},
	} {
		t.Run(name, func(t *testing.T) {
			errs := newPuppet(t, client.Options{Format: c.format}, "").crowd(c.data, c.reply)
			if !errors.Is(errs[0], codec.Invalid) {
				t.Errorf("the bad call got %v", errs[0])
			}
			check(t, errors.Join(errs[1:]...))
		})
	}
}

func TestAnAbandonedJoinIsNeverSentAgain(t *testing.T) {
	p := newPuppet(t, client.Options{}, "")
	ctx, abandon := context.WithCancel(t.Context())
	var abandoned []<-chan error
	for i := range 50 {
		abandoned = append(abandoned, p.joinInBackground(ctx, solo(fmt.Sprint("p", i), 1)))
	}
	p.next()
	abandon()
	for _, done := range abandoned {
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	go p.client.Leave(t.Context(), "duel", codec.Leave{Player: "p1"}) //nolint:errcheck // never answered
	for leaves := 0; leaves < 2; {
		if _, body := p.next(); body.Op() == codec.OpLeave {
			leaves++
		} else if leaves > 0 {
			t.Fatalf("a %s followed the leave", body.Op())
		}
	}
}

func TestWaitFindsAMatchWhoseEventWasMissed(t *testing.T) {
	p := newPuppet(t, client.Options{}, "")
	states := []codec.Reply{&codec.TicketState{Queue: "duel", State: codec.Queued, TTLMS: 30}, &codec.TicketState{State: codec.Matched, Match: &codec.Match{ID: "m"}}}
	calls := 0
	p.serve(func(codec.Body) codec.Reply {
		calls++
		return states[min(calls/3, 1)]
	})
	if match := must(p.client.Wait(t.Context(), "duel", "t")); match.ID != "m" {
		t.Errorf("got %+v", match)
	}
}

func TestATicketIsKeptAliveUntilItEnds(t *testing.T) {
	p := newPuppet(t, client.Options{}, "")
	done := p.joinInBackground(t.Context(), solo("ana", 1))
	live := &codec.TicketState{Ticket: "ana", Queue: "duel", State: codec.Queued, TTLMS: 30}
	assigned := &codec.TicketState{State: codec.Matched, Match: &codec.Match{ID: "m", Connection: "game:1"}}
	// A match may be requeued, so the calls go on through it.
	for _, state := range []*codec.TicketState{live, live, assigned, assigned, live, {State: codec.Left}} {
		msg, _ := p.next()
		answer(msg, state)
	}
	check(t, <-done)
	for range 2 { // a reply that was slow may have brought a copy
		if _, err := p.requests.NextMsg(100 * time.Millisecond); err != nil {
			return
		}
	}
	t.Error("the calls went on after the ticket had left")
}
