package main

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/codec"
)

const testQueues = `
queues:
  duel:  {teams: [1, 1], rating_gap: 10, tick: 10ms}
  ready: {teams: [1, 1], rating_gap: 10, tick: 10ms, accept_within: 1m}
  pair:  {teams: [2], rating_gap: 10, tick: 10ms, roles: [tank, healer], shared: [map], latency_ms: 50, tier_gap: 1}
`

func serveTestQueues(t *testing.T) *shell {
	t.Helper()
	s := newShell(t)
	s.write("muster.yaml", testQueues)
	s.serve("--config muster.yaml")
	return s
}

func TestTicketCommands(t *testing.T) {
	s := serveTestQueues(t)
	s.ok(`Expected wait: \d`, "eta duel --rating=-5")
	s.ok(`Ticket t1 in duel: queued, about \S+ to go`, "join duel ana --rating=-5.5 --ticket t1")
	s.fails(`avoid`, "eta duel -r 1 --avoid "+strings.Repeat("x", codec.MaxPlayerIDBytes+1))
	s.fails(`already_queued`, "join duel ana -r 1")
	s.fails(`(?m)^{"error":{"code":"invalid".*rating`, "join duel bob --json")
	s.fails(`--rating has 2 values for 3 players`, "join duel a b c -r 1,2")
	s.fails(`--require .*mim: unknown field`, `join duel a -r 1 --require {"attribute":"x","mim":1}`)
	s.fails(`require\[0\].min: is above max`, `eta duel -r 1 --require {"attribute":"x","min":2,"max":1}`)
	s.fails(`--player-attributes .*x: must be text`, `eta duel --player-attributes {"x":true}`)
	s.fails(`after := write a number`, "eta duel -r 1 --attribute level:=high")
	s.fails(`no queue "dule"`, "status dule ana")
	s.ok(`queued.*waiting on: `, "status duel --as ana")
	s.ok(`duel +open +1 .*\npair +open +0`, "stats")
	s.ok(`(?s)duel +paused.*patching`, "pause duel --reason patching")
	s.ok(`waiting on: the queue is paused: patching`, "status duel ana")
	s.ok(`duel +draining`, "drain duel")
	s.ok(`duel +open`, "resume duel")
	s.fails(`live tickets \(1\)`, "move duel other")
	s.ok(`t1 in duel: left`, "leave duel ana")
	s.ok(`Removed 0 players`, "remove duel --ticket t1")
	s.ok(`Moved duel to the shard other`, "move duel other")
	s.fails(`duel belongs to the shard other`, "stats")

	var counts codec.Counts
	s.check(json.Unmarshal([]byte(s.ok(``, "stats ready --json")), &counts))
	if counts.Queue != "ready" {
		t.Errorf("got %+v", counts)
	}

	waiting := s.start("join ready cy -r 1 --wait")
	waiting.await(`queued`)
	waiting.signal(syscall.SIGINT)
	waiting.await(`in ready: left`)
}

func TestMatchCommands(t *testing.T) {
	s := serveTestQueues(t)
	events := s.start("watch pair --event match.formed,match.assigned -n 2")
	events.await(`Watching`)
	s.ok(`(?s)formed, region eu, map \[dunes\].*ana +1 +healer.*data x`,
		"join pair ana bob -r 1,3 --tier 2 --roles healer --roles tank --latency eu=20,us=90 --attribute map=dunes --data x --ticket party --wait")
	match := events.await(`match.formed +pair +([\w-]+), \[`)
	s.ok(`ana +1 +tank`, "swap pair ana bob --ticket party")
	s.ok(`server game:1`, "assign pair game:1 -m "+match)
	s.check(events.wait())
	s.fails(`conflict.*game:1`, "assign pair game:2 -m "+match)
	s.ok(`dissolved.*reason crash`, "requeue pair --force --reason crash --without bob -m "+match)
	s.fails(`--match.*see muster assign --help`, "assign pair game:1")

	s.write("roster.json", "\ufeff{\"game\": \"g\",\r\n\"teams\": [{\"players\": [{\"id\": \"host\", \"rating\": 1}]}, {\"players\": []}]}\r\n")
	s.ok(`Game g in duel: open.*1 open seat`, "backfill duel roster.json")
	s.ok(`for the game g`, "join duel cy -r 1 --wait")
	s.fails(`already_matched.*--again`, "join duel cy -r 1")
	s.ok(`cancelled`, "backfill duel --cancel g")
}

func TestReadyCheckCommands(t *testing.T) {
	s := serveTestQueues(t)
	ana := s.start("join ready ana -r 1 --accept")
	s.ok(`queued`, "join ready bob -r 1")
	ana.await(`accepted \[ana\]`)
	s.ok(`left, reason declined`, "decline ready bob")
	s.ok(`queued`, "join ready cy -r 1")
	cy := s.start("status ready cy --follow")
	cy.await(`accepted \[ana\]`)
	s.ok(`matched`, "accept ready cy --as cy")
	cy.await(`ready: formed`)
	s.check(ana.wait())
}

func TestUsersTextStaysText(t *testing.T) {
	s := serveTestQueues(t)
	const id = "a\x1b[2J\u009b\u202e\nMatch"
	s.expect(true, `queued`, "join", "duel", id, "-r", "1", "--data", id)
	readable, machine := s.ok(`"a\\x1b`, "join duel bob -r 1 --wait"), s.ok(``, "status duel bob --json")
	refused := s.expect(false, `already_matched`, "join", "duel", id, "-r", "1")
	if strings.ContainsAny(readable+machine+refused, "\x1b\u009b\u202e") || strings.Count(readable, "\nMatch") != 1 {
		t.Errorf("got %q, %q and %q", readable, machine, refused)
	}
	var state codec.TicketState
	s.check(json.Unmarshal([]byte(machine), &state))
	if teams := state.Match.Teams; teams[0].Players[0].ID != id && teams[1].Players[0].ID != id {
		t.Errorf("the JSON changed the id: %s", machine)
	}
}

func TestCommandsWithoutAService(t *testing.T) {
	s := newShell(t)
	s.ok(`^muster \S+\n$`, "--version")
	s.ok(`serve --demo`, "")
	s.ok(`Usage: muster join`, "help join")
	s.fails(`see muster --help`, "nonsense")
	s.write("good.yaml", testQueues)
	s.ok(`valid. Queues: duel, pair, ready\n  duel +1 vs 1, max wait 3m0s\n  pair +2, roles \[tank, healer\], 1 rule`, "check --config good.yaml")
	s.write("bad.yaml", "queues:\n  duel:\n    teams: [1, 1]\n    rating_gap: 1\n    max_wait: 180\n")
	s.fails(`bad.yaml:5: queues.duel.max_wait`, "check --config bad.yaml")
	for address, want := range map[string]string{s.unusedAddress(): "muster serve", "bad host": "not a URL"} {
		if output := s.expect(false, want, "stats", "-s", "nats://ana:hunter2@"+address); strings.Contains(output, "hunter2") {
			t.Errorf("the password is in %q", output)
		}
	}
}

func TestBenchMeasuresEveryRow(t *testing.T) {
	t.Parallel()
	for rows, lines := range map[string]int{"duel client client-3 http v1 idle -d 100ms": 6, "game -d 100ms": 2, "polls": 2, "latency -d 200ms": 1, "ops -d 2ms": 47} {
		t.Run(rows, func(t *testing.T) {
			output := newShell(t).ok(``, "bench --json --waiting 100 "+rows)
			if got := strings.Count(output, `"ratio":`); got != lines || strings.Contains(output, "refused") {
				t.Errorf("%d results, want %d without refusals:\n%s", got, lines, output)
			}
		})
	}
}
