package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/muster/muster/codec"
)

const (
	manyInFlight    = 1024
	callers         = 100
	manyConnections = 1000
	perSecond       = "/s"
	// mainQueue takes the rows that are not about one queue's rules.
	mainQueue = "royale"
)

func throughput(queue string, format codec.Format) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		next, err := joins(queue, format)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("NATS %s, %v, %d in flight", queue, format, manyInFlight)
		return r.compare(ctx, name, overNATS(r.nc, echoSubject(r.prefix), manyInFlight, next), func() (float64, string, error) {
			return r.matchedJoins(ctx, queue, overNATS(r.nc, r.prefix.Request(queue, codec.OpJoin), manyInFlight, next))
		})
	}
}

// matchedJoins counts a join only once its match is in the stream of events.
func (r *rig) matchedJoins(ctx context.Context, queue string, joins load) (rate float64, note string, err error) {
	matches, commits, err := r.sustainJoins(ctx, joins, r.eventsStored)
	if err != nil {
		return 0, "", err
	}
	stats, err := r.client.Stats(ctx, queue)
	if err != nil {
		return 0, "", err
	}
	if stats.Expired > 0 {
		return 0, "", errors.New("tickets expired, so the events are not all matches")
	}
	note = fmt.Sprintf("joins matched and published; %d of %d still wait; %s", stats.Waiting, stats.Joined, commits)
	return matches * float64(stats.Matched) / float64(max(stats.Matches, 1)), note, nil
}

func (r *rig) eventsStored(ctx context.Context, _ *tally) (float64, error) {
	stream, err := r.js.Stream(ctx, r.prefix.EventStream())
	if err != nil {
		return 0, err
	}
	return float64(stream.CachedInfo().State.LastSeq), nil
}

func goClient(ctx context.Context, r *rig) error {
	next, err := joins(mainQueue, codec.MessagePack)
	if err != nil {
		return err
	}
	call, err := r.clientJoins(callers)
	if err != nil {
		return err
	}
	disk, err := r.diskNote(ctx)
	if err != nil {
		return err
	}
	echo := overNATS(r.nc, echoSubject(r.prefix), callers, next)
	return r.compare(ctx, fmt.Sprintf("Go client, %d callers", callers), echo, func() (float64, string, error) {
		rate, commits, err := r.sustainJoins(ctx, call, repliesServed)
		return rate, "joins, beside a bare echo; " + commits + disk, err
	})
}

// fewCallers shows whether a handful of callers share their commits. Its baseline is a lone caller.
func fewCallers(ctx context.Context, r *rig) error {
	const few = 3
	lone, loneErr := r.clientJoins(1)
	several, err := r.clientJoins(few)
	if err := errors.Join(loneErr, err); err != nil {
		return err
	}
	return r.compare(ctx, fmt.Sprintf("Go client, %d callers", few), lone, func() (float64, string, error) {
		rate, _, err := sustain(ctx, r.Duration, several, repliesServed)
		return rate, "joins, beside one caller", err
	})
}

// clientJoins has callers of the Go client join new players, however often it is run.
func (r *rig) clientJoins(callers int) (load, error) {
	tickets, err := sample(mainQueue)
	players := make([]codec.Player, callers)
	return overCalls(callers, math.MaxUint64, func(ctx context.Context, caller int, n uint64) error {
		players[caller] = codec.Player{ID: strconv.FormatUint(r.lastID.Add(1), 10), Rating: tickets[n%sampleSize].Players[0].Rating}
		_, err := r.client.Join(ctx, mainQueue, codec.Join{Players: players[caller : caller+1]})
		return err
	}), err
}

// An httpJoin is one of the ways to join over HTTP. Its request has marked ids.
type httpJoin struct {
	name    string
	request func(r *rig, rating float64) []byte
}

var (
	queryJoin = httpJoin{"/join", func(r *rig, rating float64) []byte {
		return r.httpRequest("GET", fmt.Sprintf("/join?id=%s&score=%.0f", idMark, rating), nil)
	}}
	v1Join = httpJoin{"/v1 join", func(r *rig, rating float64) []byte {
		body := fmt.Appendf(nil, `{"ticket":"t%s","players":[{"id":"p%[1]s","rating":%.0f}]}`, idMark, rating)
		return r.httpRequest("POST", "/v1/queues/"+mainQueue+"/join", body)
	}}
)

func httpJoins(join httpJoin, connections int) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		tickets, err := sample(mainQueue)
		if err != nil {
			return err
		}
		var templates [][]byte
		for _, ticket := range tickets {
			templates = append(templates, join.request(r, *ticket.Players[0].Rating))
		}
		next, name := stamped(templates), fmt.Sprintf("HTTP %s, %d connections", join.name, connections)
		return r.compare(ctx, name, overHTTP(r.at.BareHTTP, connections, next), func() (float64, string, error) {
			rate, commits, err := r.sustainJoins(ctx, overHTTP(r.at.HTTP, connections, next), repliesServed)
			return rate, "joins, beside a bare net/http handler; " + commits, err
		})
	}
}

func (r *rig) httpRequest(method, path string, body []byte) []byte {
	request := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: localhost\r\n", method, path)
	if r.NATS.Token != "" {
		request = fmt.Appendf(request, "Authorization: Bearer %s\r\n", r.NATS.Token)
	}
	if body != nil {
		request = fmt.Appendf(request, "Content-Type: application/json\r\nContent-Length: %d\r\n", len(body))
	}
	return append(append(request, "\r\n"...), body...)
}

// compare reports a rate beside that of the bare load.
func (r *rig) compare(ctx context.Context, name string, bare load, measure func() (rate float64, note string, err error)) error {
	result := Result{Name: name, Unit: perSecond}
	baseline, err := r.bracket(ctx, bare, func() (err error) {
		result.Muster, result.Note, err = measure()
		return err
	})
	if err != nil {
		return err
	}
	result.Baseline, result.Note = baseline.mean(), result.Note+baseline.note()
	return r.report(result)
}

// sustainJoins also returns a note that shows how much of the rate is the disk's doing.
func (r *rig) sustainJoins(ctx context.Context, joins load, read gauge) (rate float64, note string, err error) {
	rate, counts, err := sustain(ctx, r.Duration, joins, read)
	if err != nil {
		return 0, "", err
	}
	commits, countErr := r.metric(ctx, "muster_commit_seconds_count")
	seconds, sumErr := r.metric(ctx, "muster_commit_seconds_sum")
	mean := time.Duration(seconds / commits * float64(time.Second)).Round(10 * time.Microsecond)
	note = fmt.Sprintf("%.0f to a commit of %v%s", float64(counts.served.Load())/commits, mean, counts.note())
	return rate, note, errors.Join(countErr, sumErr)
}

func idle(ctx context.Context, r *rig) error {
	const cpuSeconds, percent = "process_cpu_seconds_total", 100
	rest := func(ctx context.Context, _ *tally) error { <-ctx.Done(); return nil }
	var share float64
	err := r.profiled(r.row, func() (err error) {
		share, _, err = sustain(ctx, r.Duration, rest, func(ctx context.Context, _ *tally) (float64, error) { return r.metric(ctx, cpuSeconds) })
		return err
	})
	if err != nil {
		return err
	}
	const clockTick = 10 * time.Millisecond
	return r.report(Result{
		Name: "Idle CPU", Unit: "%", Muster: percent * share, Baseline: percent,
		Note: fmt.Sprintf("of one core, in steps of %.2f%%", percent*clockTick.Seconds()/r.Duration.Seconds()),
	})
}
