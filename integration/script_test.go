package integration

import (
	"path/filepath"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

func TestAServedScriptGivesLua51sAnswers(t *testing.T) {
	t.Parallel()
	yaml := rig.File(t, "muster.yaml", "queues: {duel: {teams: [1, 1], rating_gap: .inf, tick: 10ms, script: rules.lua}}")
	save(t, filepath.Join(filepath.Dir(yaml), "rules.lua"), `
local count = 0
local function add() count = count + 1 end
pcall(error)
add()
assert(count == 1, "an upvalue after pcall")

local list = {3, 1, 2}
list[#list] = nil
table.sort(list)
assert(table.remove(list) == 3, "a shortened list")

for i = 1, 2600 do list[i] = "x" end
assert(#table.concat(list) == 2600, "a long concat")
assert(tonumber("1e3") == 1000 and "010" + 0 == 10, "numbers in text")
assert(("concat cat"):find("%f[%w]cat") == 8, "a frontier")

function match(a, b, relation)
  if relation ~= "opponents" then return true end
  local low, high = a.rating, b.rating
  if low > high then low, high = high, low end
  return high - low <= 100
end`)
	address := rig.Address()
	rig.Muster(t, "muster", "--config", yaml, "--listen", address).Start().AwaitReady()
	w := dial(t, address)
	// Whichever of two the script is given first, it has to swap the ratings of one of the first two pairs.
	w.ask("duel.batch", `{"requests": [{"join": `+solo("a", 1900)+`}, {"join": `+solo("b", 1000)+`}, {"join": `+solo("c", 2800)+`},
		{"join": `+solo("d", 9000)+`}, {"join": `+solo("e", 9050)+`}]}`, `{"error": null}`)
	w.await("duel.status", `{"ticket": "e"}`, `{"state": "matched"}`)
	w.ask("duel.stats", "", `{"waiting": 3, "matches": 1}`)
}
