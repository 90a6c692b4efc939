package integration

import (
	"flag"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them run at once than there are cores. The command line still wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

func must[T any](value T, err error) T { return rig.Must(value, err) }
