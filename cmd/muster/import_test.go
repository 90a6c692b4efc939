package main

import "testing"

func TestImportFlexMatch(t *testing.T) {
	s := newShell(t)
	s.write("rules.json", `{
		"playerAttributes": [{"name": "skill", "type": "number"}], // as in the game
		"teams": [{"name": "red", "minPlayers": 1, "maxPlayers": 1}, {"name": "blue", "minPlayers": 1, "maxPlayers": 1}],
		"algorithm": {"backfillPriority": "low"},
		"rules": [{"name": "Underdog", "type": "comparison", "operation": "<",
			"measurements": "avg(teams[red].players.attributes[skill])", "referenceValue": "avg(teams[blue].players.attributes[skill])"}]}`)
	s.write("trace.jsonl", `{"at_ms": 0, "queue": "duel", "op": "join", "players": [{"id": "ana", "attributes": {"skill": 9}}]}
{"at_ms": 0, "queue": "duel", "op": "join", "players": [{"id": "bob", "attributes": {"skill": 3}}]}`)

	s.ok(`Wrote duel.lua\nWrote duel.yaml\ndropped: backfillPriority`, "import flexmatch rules.json --queue duel --out duel.yaml")
	s.ok(`match.formed.*"red".*"bob".*"blue".*"ana"`, "replay --config duel.yaml trace.jsonl")

	s.write("duel.lua", "-- edited")
	s.fails(`duel.lua exists`, "import flexmatch rules.json --queue duel --out duel.yaml")
	s.ok(`Wrote`, "import flexmatch rules.json --queue duel --out duel.yaml --force")
	s.fails(`--out names the config`, "import flexmatch rules.json --queue duel --out duel.lua")
	s.fails(`trace.jsonl: line 2: not JSON`, "import flexmatch trace.jsonl --queue duel --out other.yaml")
}
