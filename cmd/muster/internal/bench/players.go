package bench

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
)

const (
	signedRow, pollsRow = "signed", "polls"
	// maxPolls fits the limit on open files of an ordinary machine.
	maxPolls = 10_000
	// matchSpacing is the time between the matches that end the polls.
	matchSpacing = time.Millisecond
	pollQueue    = "duel"
	residentSet  = "process_resident_memory_bytes"
	megabyte     = 1e6
)

func claims(player string, rating float64) []byte {
	const format = `{"sub":"%s","exp":%d,"ticket":{"players":[{"id":"%[1]s","rating":%.0[3]f}]}}`
	return fmt.Appendf(nil, format, player, time.Now().Add(time.Hour).Unix(), rating)
}

// appendPlayerRequest signs the token itself: a library would slow the load, and so flatter the ratio.
func (r *rig) appendPlayerRequest(dst []byte, path string, claims []byte, body string) []byte {
	dst = fmt.Appendf(dst, "POST /v1/queues/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\nAuthorization: Bearer ", path, len(body))
	start, encode := len(dst), base64.RawURLEncoding.AppendEncode
	dst = encode(dst, []byte(`{"alg":"HS256","typ":"JWT"}`))
	dst = encode(append(dst, '.'), claims)
	signature := hmac.New(sha256.New, []byte(r.playerSecret))
	signature.Write(dst[start:])
	dst = encode(append(dst, '.'), signature.Sum(nil))
	return append(append(dst, "\r\n\r\n"...), body...)
}

// signedJoins gives each join its own player and token.
func signedJoins(ctx context.Context, r *rig) error {
	tickets, err := sample(mainQueue)
	if err != nil {
		return err
	}
	var templates [][]byte
	for _, ticket := range tickets {
		templates = append(templates, claims("p"+idMark, *ticket.Players[0].Rating))
	}
	nextClaims := stamped(templates)
	next := func(dst []byte, n uint64) []byte {
		return r.appendPlayerRequest(dst, mainQueue+"/join", nextClaims(nil, n), fmt.Sprintf(`{"ticket":"t%d"}`, n))
	}
	name := fmt.Sprintf("Signed join, %d connections", manyConnections)
	return r.compare(ctx, name, overHTTP(r.at.BareHTTP, manyConnections, next), func() (float64, string, error) {
		rate, commits, err := r.sustainJoins(ctx, overHTTP(r.at.PlayerHTTP, manyConnections, next), repliesServed)
		return rate, "HS256 joins on the players' listener, beside a bare net/http handler; " + commits, err
	})
}

// pollRun is players who each hold a long poll until a partner joins. Its lists are in the order of the tickets.
type pollRun struct {
	*rig
	tickets []*codec.Join
	// formed is the time of each ticket's match, heard when a NATS subscriber got it, and answered when its poll did.
	formed, heard, answered []time.Time
	counts                  tally
}

func longPolls(ctx context.Context, r *rig) error {
	n := max(1, min(r.Waiting, maxPolls))
	run := &pollRun{rig: r, tickets: r.loners(n), formed: make([]time.Time, n), heard: make([]time.Time, n), answered: make([]time.Time, n)}
	if err := r.enqueue(ctx, pollQueue, run.tickets); err != nil {
		return err
	}
	before, err := r.metric(ctx, residentSet)
	if err != nil {
		return err
	}
	var peak float64
	err = r.profiled(r.row, func() (err error) {
		peak, err = run.play(ctx)
		return err
	})
	if err != nil {
		return err
	}
	heard, answered := make(replyTimes, n), make(replyTimes, n)
	for i, formed := range run.formed {
		heard[i], answered[i] = run.heard[i].Sub(formed), run.answered[i].Sub(formed)
	}
	err = r.report(Result{
		Name: fmt.Sprintf("Memory, %d long polls", n), Unit: "MB", Muster: peak / megabyte, Baseline: before / megabyte,
		Note: "the process's resident set at its largest, beside that with the tickets alone",
	})
	if err != nil {
		return err
	}
	return r.report(Result{
		Name: "Long poll p99, from its match", Unit: "ms", Muster: answered.quantileMS(0.99), Baseline: heard.quantileMS(0.99),
		Note: fmt.Sprintf("beside a NATS subscriber; median %.2f ms; a match every %v%s", answered.quantileMS(0.5), matchSpacing, run.counts.note()),
	})
}

// play returns the most memory that the service was seen to take.
func (p *pollRun) play(ctx context.Context) (peak float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	work, ctx := errgroup.WithContext(ctx)
	events, err := p.client.Subscribe(ctx, pollQueue, codec.MatchFormed)
	if err != nil {
		return 0, err
	}
	for i := range p.tickets {
		conn, err := net.Dial("tcp", p.at.PlayerHTTP)
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		work.Go(func() error { return p.poll(ctx, conn, i) })
	}
	work.Go(func() error { return p.listen(ctx, events) })
	work.Go(func() error { return p.sendPartners(ctx) })
	done := make(chan error, 1)
	go func() { done <- work.Wait() }()
	for {
		resident, err := p.metric(context.WithoutCancel(ctx), residentSet)
		if err != nil {
			return 0, err
		}
		peak = max(peak, resident)
		select {
		case err := <-done:
			return peak, err
		case <-time.After(time.Second / 4):
		}
	}
}

func (p *pollRun) poll(ctx context.Context, conn net.Conn, i int) error {
	player := p.tickets[i].Players[0]
	request := p.appendPlayerRequest(nil, pollQueue+"/status?wait=60s&seen=queued", claims(player.ID, *player.Rating), "")
	err := converse(ctx, conn, &p.counts, func([]byte) (next []byte) {
		next, request = request, nil
		return next
	})
	p.answered[i] = time.Now()
	return err
}

// sendPartners starts once every poll is held and has had its first look.
func (p *pollRun) sendPartners(ctx context.Context) error {
	for held := 0.0; int(held) < len(p.tickets); {
		if p.counts.served.Load()+p.counts.refused.Load() > 0 {
			return fmt.Errorf("a poll was answered before its match%s", p.counts.note())
		}
		var err error
		held, err = p.metric(ctx, "muster_long_polls")
		sleep.For(ctx, min(time.Duration(len(p.tickets))*matchSpacing, time.Second))
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	started := time.Now()
	for i, ticket := range p.tickets {
		time.Sleep(time.Duration(i)*matchSpacing - time.Since(started))
		partner := fmt.Appendf(nil, `{"players":[{"id":"partner%d","rating":%.0f}]}`, i, *ticket.Players[0].Rating)
		if err := p.nc.Publish(p.prefix.Request(pollQueue, codec.OpJoin), partner); err != nil {
			return err
		}
	}
	return nil
}

func (p *pollRun) listen(ctx context.Context, events <-chan codec.Event) error {
	unmatched := map[string]int{}
	for i, ticket := range p.tickets {
		unmatched[ticket.Ticket] = i
	}
	for event := range events {
		match := event.(*codec.MatchEvent)
		for _, team := range match.Teams {
			if i, polls := unmatched[team.Players[0].Ticket]; polls {
				p.formed[i], p.heard[i] = time.UnixMilli(match.AtMS), time.Now()
				delete(unmatched, team.Players[0].Ticket)
			}
		}
		if len(unmatched) == 0 {
			return nil
		}
	}
	return ctx.Err()
}
