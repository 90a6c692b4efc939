package script_test

import (
	"fmt"
	"log"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script"
)

func ExampleLoad() {
	rules := matcher.Rules{Teams: []int{2, 2}, Roles: []string{"top", "support"}, RoleWeights: map[string]float64{"top": 3, "support": 1}}
	lua, err := script.Load("../../deploy/examples/moba.lua", rules)
	if err != nil {
		log.Fatal(err)
	}
	// A matcher makes these calls itself once rules.Script is lua.
	fmt.Println(lua.Score(&matcher.Group{Members: []matcher.Member{
		{Player: matcher.Player{ID: "ana", Rating: 1600}, Role: "top"},
		{Player: matcher.Player{ID: "bob", Rating: 1200}, Role: "support"},
	}}))
	// Output: 1500 <nil>
}
