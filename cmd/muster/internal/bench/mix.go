package bench

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// mixBacklog holds the replies in flight and the events of any tick.
const mixBacklog = 1 << 18

// mix sends a live game's requests over one connection.
type mix struct {
	*rig
	game     *game
	inbox    string
	incoming chan *nats.Msg
	encoded  []byte
}

// liveGame measures the most requests of a live game that are served, and then their reply times at half that rate.
func liveGame(ctx context.Context, r *rig) error {
	m := &mix{rig: r, game: newGame(), inbox: r.nc.NewInbox() + ".", incoming: make(chan *nats.Msg, mixBacklog)}
	for _, subject := range []string{m.inbox + "*", r.prefix.Event(codec.MatchProposed, "*"), r.prefix.Event(codec.MatchFormed, "*")} {
		if _, err := r.nc.ChanSubscribe(subject, m.incoming); err != nil {
			return err
		}
	}
	joins, err := gameJoins()
	if err != nil {
		return err
	}
	var most float64
	var waits replyTimes
	counts := new(tally)
	err = r.compare(ctx, "Live game"+r.where(), overNATS(r.nc, echoSubject(r.prefix), manyInFlight, joins), func() (float64, string, error) {
		rate, note, err := m.fullLoad(ctx)
		if err == nil {
			most = rate
			waits, err = m.paced(ctx, spacingAt(most/2), counts)
		}
		return rate, note, err
	})
	if err != nil {
		return err
	}
	echo, err := r.paced(ctx, echoSubject(r.prefix), joins, 0, spacingAt(most/2), new(tally))
	if err != nil {
		return err
	}
	return r.report(Result{
		Name: "Live game" + r.where() + ", p99", Unit: "ms", Muster: waits.quantileMS(0.99), Baseline: echo.quantileMS(0.99),
		Note: fmt.Sprintf("at %.0f requests/s; median %.2f ms, longest %.2f ms%s", most/2, waits.quantileMS(0.5), waits.quantileMS(1), counts.note()),
	})
}

func spacingAt(rate float64) time.Duration { return time.Duration(float64(time.Second) / max(rate, 1)) }

// gameJoins gives the baseline bodies of the size of the game's joins.
func gameJoins() (source, error) {
	g, joins := newGame(), make([]*codec.Join, sampleSize)
	for i := range joins {
		joins[i] = &g.newParty().join
	}
	templates, err := encodeAll(codec.MessagePack, joins)
	return stamped(templates), err
}

// fullLoad first runs for as long unmeasured, since the mix is all joins until the first matches form.
func (m *mix) fullLoad(ctx context.Context) (rate float64, note string, err error) {
	flatOut := func(loading context.Context, counts *tally) error {
		return m.play(counts, func(sent, answered int) (maySend, goesOn bool) {
			return sent-answered < manyInFlight, loading.Err() == nil
		}, func(int) {})
	}
	if _, _, err := sustain(ctx, m.Duration, flatOut, repliesServed); err != nil {
		return 0, "", err
	}
	rate, counts, err := sustain(ctx, m.Duration, flatOut, repliesServed)
	requests, requestsErr := m.metric(ctx, "muster_requests_total")
	stats, statsErr := m.client.Stats(ctx, gameQueueNames[0])
	if err := errors.Join(err, requestsErr, statsErr); err != nil {
		return 0, "", err
	}
	return rate, fmt.Sprintf("requests, %.0f%% of them joins; %d matches and a mean wait of %.0f ms in %s%s",
		100*float64(m.game.tickets)/requests, stats.Matches, stats.MeanWaitMS, stats.Queue, counts.note()), nil
}

// paced sends at a fixed rate whatever the replies do.
func (m *mix) paced(ctx context.Context, spacing time.Duration, counts *tally) (waits replyTimes, err error) {
	total, started := max(1, int(m.Duration/spacing)), time.Now()
	late := func(n int) time.Duration { return time.Since(started) - time.Duration(n)*spacing }
	err = m.play(counts, func(sent, _ int) (maySend, goesOn bool) {
		return late(sent) >= 0, sent < total && ctx.Err() == nil
	}, func(n int) { waits = append(waits, late(n)) })
	return waits, errors.Join(err, ctx.Err())
}

// play sends the game's requests as pace allows, and tells onReply the number of each that is answered.
func (m *mix) play(counts *tally, pace func(sent, answered int) (maySend, goesOn bool), onReply func(n int)) error {
	wake := time.NewTicker(time.Millisecond)
	defer wake.Stop()
	sent, answered, lastReply := 0, 0, time.Now()
	for {
		switch maySend, goesOn := pace(sent, answered); {
		case !goesOn && answered == sent:
			return nil
		case goesOn && maySend:
			if err := m.send(sent); err != nil {
				return err
			}
			sent++
			continue
		}
		select {
		case now := <-wake.C:
			if now.Sub(lastReply) > stallAfter {
				return errStalled
			}
		case msg := <-m.incoming:
			if number, isReply := strings.CutPrefix(msg.Subject, m.inbox); isReply {
				n, _ := strconv.Atoi(number)
				counts.count(msg)
				onReply(n)
				answered, lastReply = answered+1, time.Now()
			} else if err := m.hear(msg); err != nil {
				return err
			}
		}
	}
}

func (m *mix) send(n int) (err error) {
	request := m.game.next(time.Now())
	m.encoded, err = codec.MessagePack.Append(m.encoded[:0], request.Body)
	if err != nil {
		return err
	}
	return m.nc.PublishRequest(m.prefix.Request(request.Queue, request.Body.Op()), m.inbox+strconv.Itoa(n), m.encoded)
}

func (m *mix) hear(msg *nats.Msg) error {
	var event codec.MatchEvent
	err := codec.Unmarshal(msg.Data, &event)
	if err == nil {
		m.game.hear(&event)
	}
	return err
}
