package integration

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

const termsConfig = `
queues:
  duel: {teams: [1, 1], rating_gap: %s, max_wait: 1h, tick: 10ms}
  hunt:
    teams:
      - {name: killer, size: 1, require: [{attribute: side, in: [killer]}]}
      - {name: survivors, size: 3, min_size: {10m: 2}, require: [{attribute: side, in: [survivor]}]}
    rules: [{same: level, within: team}]
    defaults: {side: survivor}
    rating_from: skill
    rating_gap: 0
    accept_within: 10m
    max_wait: 50m
    tick: 10ms
`

// termsRig is one real process, and every way of talking to it.
type termsRig struct {
	*testing.T
	process                *rig.Process
	address, config, trace string
	json, packed           wire
}

func newTermsRig(t *testing.T) *termsRig {
	t.Helper()
	r := &termsRig{T: t, address: rig.Address(), config: rig.File(t, "muster.yaml", fmt.Sprintf(termsConfig, "0")), trace: filepath.Join(t.TempDir(), "trace")}
	r.process = rig.Muster(t, "muster", "--config", r.config, "--listen", r.address, "--record", r.trace).Start().AwaitReady()
	r.json = dial(t, r.address)
	r.packed = wire{t, r.json.nc, codec.MessagePack}
	return r
}

func (r *termsRig) cli(line string) string {
	r.Helper()
	command := exec.Command(rig.Binary(r), strings.Fields(line)...)
	command.Env = []string{"NATS_URL=" + r.address}
	output, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("muster %s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (r *termsRig) post(route, body, want string) {
	r.Helper()
	reply, err := http.Post("http://"+r.process.HTTP+"/v1/queues/"+strings.Replace(route, ".", "/", 1), "application/json", strings.NewReader(body))
	rig.Check(r, err)
	defer reply.Body.Close()
	r.json.match(parse(string(must(io.ReadAll(reply.Body)))), want)
}

// everywhere checks that each way of asking gets the same.
func (r *termsRig) everywhere(route, body, want string) {
	r.Helper()
	r.json.await(route, body, want)
	r.packed.ask(route, body, want)
	r.post(route, body, want)
}

// accept waits for the players' proposal, and says yes for each. Their tickets have their ids.
func (r *termsRig) accept(players ...string) {
	r.Helper()
	for _, id := range players {
		r.json.await("hunt.status", fmt.Sprintf(`{"ticket": %q}`, id), `{"state": "proposed"}`)
		r.packed.ask("hunt.accept", fmt.Sprintf(`{"ticket": %q, "player": %[1]q}`, id), `{"error": null}`)
	}
}

func TestTermsAndShapesThroughEveryInterfaceAndStage(t *testing.T) {
	t.Parallel()
	r := newTermsRig(t)
	const (
		kim      = `{"ticket": "kim"}`
		survivor = `{"ticket": %q, "players": [{"id": %[1]q, "attributes": {"skill": 1500, "level": [7, 2.5, "x"]}}]%s}`
	)

	// Kim waits in both queues, and will not meet pest. Sam's head start already allows a short match.
	mustContain(t, r.cli(`join duel kim --ticket kim -r 9000 --also hunt --attribute side=killer --attribute level:=1 `+
		`--player-attributes {"skill":1500} --require {"attribute":"id","not_in":["pest"],"of":"opponents"}`), "queues [duel, hunt]", "likely within")
	r.packed.ask("hunt.join", fmt.Sprintf(survivor, "sam", `, "head_start_ms": 600000`), `{"state": "queued", "eta_high_ms": "*"}`)
	r.post("hunt.join", fmt.Sprintf(survivor, "pest", ""), queued)
	r.everywhere("hunt.eta", fmt.Sprintf(survivor, "nobody", `, "fill": false`), `{"eta_ms": "*", "eta_high_ms": "*"}`)
	r.everywhere("hunt.join", `{"players": [{"id": "a", "attributes": {"skill": 1}}]}`, refused("invalid"))
	r.everywhere("duel.join", `{"players": [{"id": "a", "rating": 1}], "also": ["hunt"]}`, refused("invalid"))

	r.process.Stop(syscall.SIGKILL)
	r.process.Start().AwaitReady()
	r.everywhere("duel.status", kim, `{"state": "queued", "queues": ["duel", "hunt"], "joined_as": {
		"attributes": {"level": [1]}, "players": [{"attributes": {"skill": [1500]}}], "require": [{"not_in": ["pest"], "of": "opponents"}]}}`)
	r.everywhere("hunt.status", kim, `{"waiting_on": {"code": "requirement"}}`)

	// Wait is given the queue that kim joined, and hears of the match in the other.
	c := patientClient(t, rig.Connect(t, r.address))
	must(c.Join(t.Context(), "hunt", codec.Join{Ticket: "sue", Players: []codec.Player{
		{ID: "sue", Attributes: codec.Attributes{"skill": {attribute.Number(1500)}, "level": {attribute.Number(2.5), "7"}}},
	}}))
	proposal := must(c.Wait(t.Context(), "duel", "kim"))
	if level, _ := attribute.AsNumber(proposal.Teams[1].Attributes["level"][0]); proposal.Queue != "hunt" || level != 2.5 {
		t.Fatalf("got %+v", proposal)
	}
	r.accept("kim", "sam", "sue")
	r.everywhere("duel.status", kim, `{"state": "matched", "queue": "hunt", "waited_on": "*", "match": {"forced": null, "teams": [
		{"name": "killer", "open_seats": null, "players": [{"id": "kim", "rating": 1500, "waited_on": "*"}]},
		{"name": "survivors", "open_seats": 1, "attributes": {"level": [2.5]}, "players": [{}, {}]}]}}`)
	mustContain(t, r.cli("status duel kim"), "Team 2 survivors", "1 open seat, level [2.5]")
	r.everywhere("duel.stats", "{}", `{"joined": 1, "matched": 0, "matched_elsewhere": 1, "waiting": 0}`)

	left := r.packed.subscribe("mm.ticket.left.*")
	r.json.ask("hunt.requeue", `{"ticket": "kim", "without": ["sue"]}`, `{"state": "dissolved"}`)
	r.packed.hear(left, `{"ticket": "sue", "reason": "dropped", "waited_ms": "*", "waited_on": "*", "ratings": [1500]}`)
	r.everywhere("duel.stats", "{}", `{"waiting": 1}`)
	r.everywhere("hunt.stats", "{}", `{"waiting": 3}`)

	// Sam is first in line, but a player of the running game will not have them.
	r.post("hunt.backfill", `{"game": "g", "attributes": {"skill": 1500}, "teams": [
		{"players": [{"id": "k2", "attributes": {"side": "killer", "level": 1}}]},
		{"players": [{"id": "s2", "attributes": {"level": 7}, "require": [{"attribute": "id", "not_in": ["sam"]}]}]}]}`, `{"open_seats": 2}`)
	r.accept("pest")
	r.everywhere("hunt.status", `{"ticket": "pest"}`, `{"state": "matched", "match": {"game": "g"}}`)
	r.json.ask("hunt.backfill", `{"game": "g", "cancel": true}`, `{"state": "cancelled"}`)

	r.json.ask("duel.join", solo("dee", 1), queued)
	save(t, r.config, fmt.Sprintf(termsConfig, ".inf"))
	r.everywhere("hunt.status", kim, `{"state": "matched", "queue": "duel", "match": {"teams": [{"name": null}, {"name": null}]}}`)
	r.everywhere("hunt.stats", "{}", `{"matched_elsewhere": 1, "waiting": 1}`)

	// A team without fill counts as full, so these two need no head start.
	r.json.ask("hunt.leave", `{"ticket": "sam"}`, `{"state": "left", "waited_on": "*"}`)
	r.cli(`join hunt lone --ticket lone --no-fill --attribute skill:=5 --attribute level:=1`)
	r.cli(`join hunt k3 --ticket k3 --attribute skill:=5 --attribute level:=1 --attribute side=killer`)
	r.accept("lone", "k3")

	r.process.Stop(syscall.SIGTERM)
	mustContain(t, r.cli("replay --config "+r.config+" "+r.trace), `"queues":["duel","hunt"]`, `"name":"survivors"`, `"attributes":{"level":[1]}`, `"waited_on":{`)
}
