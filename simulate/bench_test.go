package simulate_test

import (
	"testing"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

func BenchmarkAnHourOfDefaultTraffic(b *testing.B) {
	for b.Loop() {
		if _, err := simulate.Run(b.Context(), simulate.Experiment{Config: config.Builtin(), Queue: "royale", Source: simulate.DefaultTraffic()}); err != nil {
			b.Fatal(err)
		}
	}
}
