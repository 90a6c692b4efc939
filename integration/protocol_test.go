package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

const tourConfig = `
queues:
  duel:  {teams: [1, 1], rating_gap: 100, max_wait: 60s}
  pair:  {teams: [2], roles: [tank, healer], rating_gap: .inf}
  ready: {teams: [1, 1], rating_gap: .inf, accept_within: 10s}
  room:  {teams: [3], rating_gap: .inf}
`

// tour goes through the protocol by request-reply or, if posted, by plain publish.
type tour struct {
	*lab
	posted bool
	events map[codec.EventName]*nats.Subscription
	// stored lists the events heard that a durable consumer must get too.
	stored []string
	seen   map[string]bool
}

func TestEveryOpAndEvent(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, format codec.Format) {
		t.Helper()
		for name, posted := range map[string]bool{"request": false, "publish": true} {
			t.Run(name, func(t *testing.T) {
				r := &tour{lab: servedLab(t, format, tourConfig), posted: posted, events: map[codec.EventName]*nats.Subscription{}, seen: map[string]bool{}}
				for _, name := range codec.EventNames() {
					r.events[name] = r.subscribe("mm." + string(name) + ".*")
				}
				r.tickets()
				r.matches()
				r.roles()
				r.readyChecks()
				r.backfill()
				r.queueStates()
				r.bulk()
				r.checkNothingIsLeftOut()
				r.checkStream()
			})
		}
	})
}

// do checks a request's reply or, if posted, the event that stands for it.
func (r *tour) do(route, body, want string) {
	r.Helper()
	_, op, _ := strings.Cut(route, ".")
	if r.seen[op] = true; !r.posted {
		r.ask(route, body, want)
		return
	}
	r.post(route, body)
	field := map[string]string{"swap": "match", "assign": "match", "requeue": "match", "stats": "stats", "set_state": "stats", "backfill": "game"}[op]
	switch wanted := parse(want); {
	case wanted["error"] != nil:
		r.match(r.event(codec.TicketRejected, want), `{"op": "`+op+`"}`)
	case op == "join" && wanted["state"] == "queued":
		r.event(codec.TicketQueued, fmt.Sprintf(`{"ticket": %q, "eta_ms": "*"}`, parse(body)["ticket"]))
	case op == "leave": // its outcome is the ticket.left that the caller checks
	case op == "remove" || op == "eta":
		r.event(codec.TicketAnswered, want)
	case field != "":
		r.event(codec.TicketAnswered, fmt.Sprintf(`{"op": %q, %q: %s}`, op, field, want))
	case wanted["teams"] != nil || wanted[eitherSide] != nil:
		r.event(codec.TicketAnswered, `{"match": `+want+`}`)
	default:
		r.event(codec.TicketAnswered, `{"status": `+want+`}`)
	}
}

func (r *tour) post(route, body string) {
	rig.Check(r, r.nc.Publish("mm.queue."+route, r.encode(body)))
}

func (r *tour) event(name codec.EventName, want string) object {
	r.Helper()
	got := r.match(r.hear(r.events[name], want), fmt.Sprintf(`{"event": %q, "queue": "*", "at_ms": "*"}`, name))
	if r.seen[string(name)] = true; strings.HasPrefix(string(name), "match.") || name == "ticket.left" || name == "ticket.expired" {
		r.stored = append(r.stored, fmt.Sprint("mm.", name, ".", got["queue"]))
	}
	return got
}

func (r *tour) tickets() {
	r.do("duel.eta", `{"rating": 1500}`, `{"eta_ms": "*"}`)
	r.do("duel.join", solo("ana", 1500), `{"ticket": "ana", "queue": "duel", "state": "queued", "waited_ms": 0, "eta_ms": "*"}`)
	r.do("duel.join", solo("far", 9000), queued)
	r.advance(2 * time.Second)
	r.do("duel.join", solo("ana", 1500), `{"state": "queued", "waited_ms": 2000}`)
	r.event(codec.ETAUpdated, `{"bands": "*"}`)
	r.do("duel.join", `{"ticket": "ana", "players": [{"id": "eve", "rating": 1}]}`, refused("invalid"))
	r.do("room.join", `{"ticket": "x", "players": [{"id": "ana"}]}`, `{"error": {"code": "already_queued", "ticket": "ana", "queue": "duel"}}`)
	r.do("room.status", `{"player": "ana"}`, `{"ticket": "ana", "state": "queued", "waiting_on": {"code": "*", "message": "*"}}`)
	r.do("duel.status", `{"ticket": "nobody"}`, refused("not_found"))
	r.do("dual.stats", `{}`, refused("not_found"))

	r.do("duel.join", `{"ticket": "ana2", "replaces": "ana", "players": [{"id": "ana", "rating": 1501}]}`, `{"state": "queued", "waited_ms": 2000}`)
	r.event(codec.TicketLeft, `{"ticket": "ana", "reason": "replaced"}`)
	r.do("duel.leave", `{"player": "ana"}`, `{"ticket": "ana2", "state": "left"}`)
	r.event(codec.TicketLeft, `{"ticket": "ana2", "players": ["ana"], "reason": "requested"}`)
	r.do("duel.leave", `{"ticket": "late"}`, `{"state": "left"}`)
	r.event(codec.TicketLeft, `{"ticket": "late"}`)
	r.do("duel.join", solo("late", 0), `{"state": "left"}`)

	r.advance(time.Minute)
	r.do("duel.stats", `{}`, `{"waiting": 0, "proposed": 0, "joined": 3, "requeued": 0, "matched": 0, "left": 2, "expired": 1}`)
	r.event(codec.TicketExpired, `{"ticket": "far", "players": ["far"], "reason": "max_wait"}`)
}

// named puts a match's id in the place of each M.
func named(match object, text string) string {
	return strings.ReplaceAll(text, `"M"`, fmt.Sprintf("%q", match["match"]))
}

func (r *tour) matches() {
	r.do("duel.join", `{"ticket": "bo", "players": [{"id": "bo", "rating": 1500, "data": "skin=é"}]}`, queued)
	r.do("duel.join", solo("cy", 1500), queued)
	r.advance(time.Second)
	const teams = `"either side": [
		{"rating": 1500, "win_chance": 0.5, "players": [{"id": "bo", "ticket": "bo", "rating": 1500, "waited_ms": 1000, "data": "skin=é"}]},
		{"players": [{"id": "cy"}]}]`
	m := r.event(codec.MatchFormed, `{"queue": "duel", "match": "*", `+teams+`}`)
	r.do("duel.status", named(m, `{"match": "M"}`), named(m, `{"match": "M", `+teams+`}`))
	r.do("duel.join", solo("cy", 1500), named(m, `{"state": "matched", "match": {"match": "M"}}`))
	r.do("duel.leave", `{"ticket": "bo"}`, named(m, `{"error": {"code": "already_matched", "match": "M"}}`))

	r.do("duel.assign", `{"ticket": "bo", "connection": "one"}`, named(m, `{"match": "M", "connection": "one"}`))
	r.event(codec.MatchAssigned, named(m, `{"match": "M", "connection": "one", `+teams+`}`))
	r.do("duel.assign", named(m, `{"match": "M", "connection": "two"}`), `{"error": {"code": "conflict", "connection": "one"}}`)
	r.do("duel.requeue", named(m, `{"match": "M"}`), refused("conflict"))
	r.do("duel.requeue", named(m, `{"match": "M", "force": true, "without": ["cy"], "reason": "no show"}`), `{"state": "dissolved"}`)
	r.event(codec.MatchDissolved, named(m, `{"match": "M", "reason": "no show", "requeued": ["bo"]}`))
	r.event(codec.TicketLeft, `{"ticket": "cy", "reason": "dropped"}`)
	r.do("duel.status", `{"ticket": "bo"}`, `{"state": "queued", "waited_ms": 1000}`)
	r.do("duel.remove", `{"player": "bo"}`, `{"removed": 1}`)
	r.event(codec.TicketLeft, `{"ticket": "bo", "reason": "removed"}`)
}

func (r *tour) roles() {
	r.do("pair.join", `{"ticket": "duo", "players": [{"id": "di", "roles": ["tank"]}, {"id": "ed", "roles": ["healer"]}]}`, queued)
	r.advance(time.Second)
	m := r.event(codec.MatchFormed, `{"teams": [{"players": [{"id": "di", "role": "tank"}, {"id": "ed", "role": "healer"}]}]}`)
	const swapped = `{"teams": [{"players": [{"id": "di", "role": "healer"}, {"id": "ed", "role": "tank"}]}]}`
	for range 2 {
		r.do("pair.swap", named(m, `{"match": "M", "players": ["di", "ed"], "id": "once"}`), swapped)
	}
	r.event(codec.MatchUpdated, swapped)

	r.do("ready.join", solo("di", 0), refused("already_matched"))
	r.do("pair.remove", named(m, `{"match": "M"}`), `{"removed": 2}`)
	r.do("pair.remove", named(m, `{"match": "M"}`), `{"removed": 0}`)
}

// propose adds a player to the one who waits in the queue with a ready check.
func (r *tour) propose(player string) object {
	r.Helper()
	r.do("ready.join", solo(player, 0), queued)
	r.advance(time.Second)
	return r.event(codec.MatchProposed, fmt.Sprintf(`{"accepted": [], "deadline_ms": %d}`, r.nowMS.Load()+10_000))
}

func (r *tour) readyChecks() {
	r.do("ready.join", solo("di", 0), queued)
	m := r.propose("dodger")
	r.do("ready.decline", named(m, `{"match": "M", "player": "dodger"}`), `{"state": "left", "reason": "declined"}`)
	r.event(codec.MatchDissolved, named(m, `{"match": "M", "declined": ["dodger"], "requeued": ["di"]}`))
	r.event(codec.TicketLeft, `{"ticket": "dodger"}`)

	accept := func(m object) {
		r.do("ready.accept", named(m, `{"match": "M", "player": "di"}`), `{"state": "proposed"}`)
		r.event(codec.MatchProposed, named(m, `{"match": "M", "accepted": ["di"]}`))
	}
	accept(r.propose("sleeper"))
	r.advance(10 * time.Second)
	r.do("ready.status", `{"ticket": "di"}`, `{"state": "queued", "waited_ms": 12000}`)
	r.event(codec.MatchDissolved, `{"silent": ["sleeper"], "requeued": ["di"]}`)
	r.event(codec.TicketExpired, `{"ticket": "sleeper", "reason": "silent"}`)

	m = r.propose("fay")
	accept(m)
	r.do("ready.accept", `{"ticket": "fay", "player": "fay"}`, `{"state": "matched"}`)
	r.event(codec.MatchFormed, named(m, `{"match": "M"}`))
}

func (r *tour) backfill() {
	const roster = `{"game": "g", "revision": 1, "connection": "host", "teams": [{"players": [{"id": "x"}, {"id": "y"}]}]}`
	r.do("room.backfill", roster, `{"game": "g", "state": "open", "open_seats": 1}`)
	r.event(codec.BackfillUpdated, `{"game": "g", "reason": "roster"}`)
	r.do("room.join", solo("gus", 0), queued)
	r.advance(time.Second)
	r.event(codec.MatchFilled, `{"game": "g", "connection": "host", "teams": [{"players": [{"id": "gus"}]}]}`)
	r.do("room.backfill", roster, `{"open_seats": 0, "reserved": ["gus"]}`)
	r.do("room.backfill", `{"game": "g", "cancel": true}`, `{"state": "cancelled"}`)
	r.event(codec.BackfillUpdated, `{"game": "g", "reason": "cancelled"}`)
}

func (r *tour) queueStates() {
	r.do("duel.set_state", `{"state": "draining", "reason": "patch day"}`, `{"state": "draining", "state_reason": "patch day"}`)
	r.do("duel.join", solo("shut-out", 7), refused("closed"))
	r.do("duel.set_state", `{"state": "shut"}`, refused("invalid"))
	r.do("duel.set_state", `{"state": "open"}`, `{"state": "open", "state_reason": null}`)
}

func (r *tour) bulk() {
	batch := `{"requests": [{"join": ` + solo("hal", 7) + `}, {"join": {"players": []}}]}`
	if r.seen["batch"] = true; r.posted {
		r.post("duel.batch", batch)
		r.event(codec.TicketQueued, `{"ticket": "hal"}`)
		r.event(codec.TicketRejected, refused("invalid"))
		r.do("duel.inspect", `{}`, refused("invalid"))
		return
	}
	r.do("duel.batch", batch, `{"replies": [{"result": {"ticket": "hal"}}, {"error": {"code": "invalid"}}]}`)
	r.do("duel.inspect", `{"waiting": 10}`, `{"waiting": [{"id": "hal", "rating": 7}], "stats": {"waiting": 1}}`)
}

func (r *tour) checkNothingIsLeftOut() {
	for _, op := range codec.Ops() {
		if !r.seen[string(op)] {
			r.Errorf("the tour has no %s", op)
		}
	}
	for name, subscription := range r.events {
		postedOnly := name == codec.TicketQueued || name == codec.TicketRejected || name == codec.TicketAnswered
		if r.seen[string(name)] != (r.posted || !postedOnly) {
			r.Errorf("the tour has no %s", name)
		}
		if unread, _, _ := subscription.Pending(); unread > 0 && name != codec.ETAUpdated {
			r.Errorf("%d more of %s came than should have", unread, name)
		}
	}
}

func (r *tour) checkStream() {
	stream, ids := must(must(jetstream.New(r.nc)).Stream(r.Context(), "MM_EVENTS")), map[string]bool{}
	for i, subject := range r.stored {
		msg := must(stream.GetMsg(r.Context(), uint64(i+1)))
		if ids[msg.Header.Get("Nats-Msg-Id")] = true; msg.Subject != subject {
			r.Errorf("stored event %d is on %s, want %s", i+1, msg.Subject, subject)
		}
	}
	if count := int(stream.CachedInfo().State.Msgs); count != len(r.stored) || len(ids) != count {
		r.Errorf("%d events with %d ids are stored, want %d", count, len(ids), len(r.stored))
	}
}

func TestTheServiceIsListed(t *testing.T) {
	t.Parallel()
	l := servedLab(t, codec.JSON, tourConfig)
	for _, subject := range []string{"$SRV.PING", "$SRV.INFO.muster"} {
		l.match(l.decode(must(l.nc.Request(subject, nil, rig.Patience))), `{"name": "muster", "version": "1.2.3", "metadata": {"shard": "main", "prefix": "mm"}}`)
	}
}
