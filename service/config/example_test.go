package config_test

import (
	"fmt"

	"github.com/muster/muster/service/config"
)

func ExampleParse() {
	cfg, err := config.Parse([]byte("queues: {duel: {teams: [1, 1], rating_gap: {0s: 50, 60s: 650}}}"))
	fmt.Println(cfg.DefaultQueue, cfg.Queues["duel"].Rules.MaxWait, err)

	_, err = config.Parse([]byte("queues: {duel: {teams: [1, 1], rating_gap: 50, max_wait: 180}}"))
	fmt.Println(err)
	// Output:
	// duel 3m0s <nil>
	// line 1: queues.duel.max_wait: 180 has no unit: write 180s for seconds, or use ms, m or h
}
