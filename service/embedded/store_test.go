package embedded_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/muster/muster/service/embedded"
)

func TestOnlyANodeOfAClusterWaitsForItsReplicas(t *testing.T) {
	if err := must(start(t, embedded.Options{Listen: freePort}, "")).Replicated(); err != nil {
		t.Errorf("a lone node: %v", err)
	}
	silentPeer := must(net.Listen("tcp", freePort))
	defer silentPeer.Close()
	config := fmt.Sprintf(`server_name: a, cluster {name: muster, listen: "127.0.0.1:-1", routes: ["nats://%s"]}`, silentPeer.Addr())
	if must(start(t, embedded.Options{Listen: freePort}, config)).Replicated() == nil {
		t.Error("a node that has not heard from its cluster counts as caught up")
	}
}
