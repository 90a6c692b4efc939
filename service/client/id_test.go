package client_test

import (
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

func TestIDsAreLegalAndNeverRepeat(t *testing.T) {
	seen := map[string]bool{}
	for range 10_000 {
		id := client.NewID()
		if seen[id] || !codec.IsName(id) {
			t.Fatalf("got %q after %d others", id, len(seen))
		}
		seen[id] = true
	}
}
