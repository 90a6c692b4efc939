package simulate_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

func ExampleRun() {
	traffic := simulate.DefaultTraffic()
	traffic.Duration = time.Minute
	report, err := simulate.Run(context.Background(), simulate.Experiment{Config: config.Builtin(), Queue: "royale", Source: traffic})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f%% matched; most within 10s: %t\n", 100*report.Overall.Matched, report.Overall.WaitP95 < 10)
	// Output: 100% matched; most within 10s: true
}
