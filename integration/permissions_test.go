package integration

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service/client"
)

const duelConfig = "queues: {duel: {teams: [1, 1], rating_gap: 100, tick: 10ms, max_wait: 1h}}"

// serveExample runs muster on one of the shipped NATS configs. Each user's password is their name and "-secret".
func serveExample(t *testing.T, name, yaml string) (p *rig.Process, address, webSocket string) {
	t.Helper()
	p, address = rig.Embedding(t, "muster", yaml, "--events", "json", "--nats-config", must(filepath.Abs("../deploy/examples/"+name)))
	webSocket = rig.Address()
	p.Env = []string{"WEBSOCKET_LISTEN=" + webSocket}
	for _, user := range []string{"backend", "standby", "ana", "bob"} {
		p.Env = append(p.Env, strings.ToUpper(user)+"_PASSWORD="+user+"-secret")
	}
	return p.Start().AwaitReady(), address, "ws://" + webSocket
}

func logIn(t *testing.T, url, user string) wire {
	t.Helper()
	return wire{t, rig.Connect(t, url, nats.UserInfo(user, user+"-secret"), nats.CustomInboxPrefix("_INBOX_"+user)), codec.JSON}
}

func (w wire) mayNotPublish(subjects ...string) {
	w.Helper()
	for _, subject := range subjects {
		rig.Check(w, w.nc.Publish(subject, []byte("{}")))
		rig.Check(w, w.nc.Flush())
		mustContain(w, fmt.Sprint(w.nc.LastError()), fmt.Sprintf("Permissions Violation for Publish to %q", subject))
	}
}

func (w wire) mayNotSubscribe(subjects ...string) {
	w.Helper()
	for _, subject := range subjects {
		w.subscribe(subject)
		mustContain(w, fmt.Sprint(w.nc.LastError()), fmt.Sprintf("Permissions Violation for Subscription to %q", subject))
	}
}

func TestBackendsMayUseTheServiceButNotItsInsides(t *testing.T) {
	t.Parallel()
	leader, address, _ := serveExample(t, "nats-backends.conf", duelConfig)
	standby := rig.Muster(t, "standby", "--config", rig.File(t, "muster.yaml", duelConfig), "--server", address, "--user", "standby", "--password", "standby-secret")
	standby.Start().AwaitReady().Stop(syscall.SIGTERM)
	backend := logIn(t, address, "backend")
	formed := backend.subscribe("mm.match.formed.duel")
	backend.ask("duel.join", solo("a", 0), queued)
	backend.ask("duel.join", solo("b", 0), queued)
	backend.hear(formed, `{"match": "*"}`)

	c := patientClient(t, backend.nc)
	ctx, done := context.WithTimeout(t.Context(), rig.Patience)
	defer done()
	rig.Check(t, c.Consume(ctx, client.Group{Name: "allocators"}, func(ctx context.Context, match *codec.MatchEvent) error {
		defer done()
		_, err := c.Assign(ctx, "duel", codec.Assign{Match: match.ID, Connection: "host"})
		return err
	}))
	backend.ask("duel.status", `{"player": "a"}`, `{"match": {"connection": "host"}}`)
	consumer := must(must(jetstream.New(backend.nc)).Consumer(t.Context(), "MM_EVENTS", "allocators"))
	rig.Eventually(t, "the match is acknowledged", func() bool { return must(consumer.Info(t.Context())).AckFloor.Stream > 0 })
	rig.Check(t, backend.nc.LastError())

	backend.mayNotPublish(
		"mm.journal.main", "mm.registry.claims", "mm.outbox.match.formed.duel", "mm.match.formed.duel", "mm.notify.a", "_INBOX.x",
		"$JS.API.DIRECT.GET.MM_JOURNAL_main", "$JS.API.STREAM.MSG.GET.MM_JOURNAL_main", "$JS.API.CONSUMER.CREATE.MM_JOURNAL_main.x",
		"$JS.API.STREAM.PURGE.MM_JOURNAL_main", "$JS.API.STREAM.DELETE.MM_REGISTRY", "$JS.API.STREAM.UPDATE.MM_EVENTS", "$JS.API.STREAM.CREATE.X",
	)
	backend.mayNotSubscribe(">", "mm.>", "mm.journal.*", "mm.outbox.>", "mm.leader.>", "mm.queue.>", "_INBOX.>")

	for _, misdirected := range []string{"mm.journal.main", "mm.registry.claims"} {
		rig.Check(t, backend.nc.PublishRequest("$JS.API.STREAM.INFO.MM_EVENTS", misdirected, nil))
	}
	backend.await("duel.status", `{"player": "a"}`, `{"match": {"connection": "host"}}`)
	if log := leader.Log() + standby.Log(); strings.Contains(log, "-secret") {
		t.Errorf("a password is in:\n%s", log)
	}
}

func TestPlayersActAndListenOnlyAsThemselves(t *testing.T) {
	t.Parallel()
	_, address, webSocket := serveExample(t, "nats-players.conf", "queues: {duel: {teams: [1, 1], rating_gap: 100, accept_within: 1h}}")
	ana, bob, backend := logIn(t, webSocket, "ana"), logIn(t, address, "bob"), logIn(t, address, "backend")
	notices := ana.subscribe("mm.notify.ana")
	ana.ask("duel.join.ana", `{"ticket": "ta", "notify": true, "players": [{"id": "ana", "rating": 1500, "data": "mine"}]}`, queued)
	ana.hear(notices, `{"ticket": "ta", "state": "queued", "eta_ms": "*"}`)

	bob.ask("duel.join.bob", solo("ana", 1), refused("invalid"))
	bob.ask("duel.leave.bob", `{"player": "ana"}`, refused("invalid"))
	bob.ask("duel.leave.bob", `{"ticket": "ta"}`, refused("not_found"))
	bob.ask("duel.status.bob", `{"ticket": "ta"}`, refused("not_found"))
	bob.ask("duel.remove.bob", `{"ticket": "ta"}`, `{"removed": 0}`)
	for _, op := range []string{"assign", "requeue", "swap", "backfill", "batch", "inspect", "set_state"} {
		mustContain(t, fmt.Sprint(bob.ask("duel."+op+".bob", `{}`, refused("invalid"))), "for backends")
	}
	bob.ask("duel.join.bob", `{"replaces": "ta", "players": [{"id": "bob", "rating": 1500, "data": "his"}]}`, queued)

	const anasView = `"either side": [
		{"rating": null, "win_chance": null, "players": [{"id": "ana", "rating": 1500, "data": "mine"}]},
		{"rating": null, "win_chance": null, "players": [{"id": "bob", "rating": null, "data": null}]}]`
	notice := func(want string) object {
		for {
			if got := ana.hear(notices, `{}`); holds(got, parse(want)) {
				return ana.match(got, `{"match": {`+anasView+`}}`)
			}
		}
	}
	m := notice(`{"state": "proposed"}`)["match"].(object)
	bob.ask("duel.decline.bob", named(m, `{"match": "M", "player": "ana"}`), refused("invalid"))
	bob.ask("duel.accept.bob", named(m, `{"match": "M"}`), `{"state": "proposed"}`)
	ana.ask("duel.accept.ana", named(m, `{"match": "M"}`), `{"state": "matched", "match": {`+anasView+`}}`)
	backend.ask("duel.assign", named(m, `{"match": "M", "connection": "host"}`), `{"connection": "host"}`)
	notice(`{"match": {"connection": "host"}}`)
	ana.ask("duel.status.ana", "", `{"match": {"connection": "host", `+anasView+`}}`)

	ana.mayNotPublish("mm.queue.duel.leave", "mm.queue.duel.leave.bob", "mm.notify.bob", "mm.match.formed.duel", "mm.journal.main", "$JS.API.STREAM.INFO.MM_EVENTS")
	ana.mayNotSubscribe("mm.notify.bob", "mm.notify.*", "mm.match.>", "mm.queue.>", "_INBOX.>", "_INBOX_bob.>")
}
