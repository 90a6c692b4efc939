package bench

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const clusterSize = 3

// clusterNodes returns the settings of embedded servers that form one cluster on loopback.
func clusterNodes(base hostSettings) ([]hostSettings, error) {
	var addresses []string
	for range clusterSize {
		listener, err := net.Listen("tcp", freePort)
		if err != nil {
			return nil, err
		}
		defer listener.Close() // all are held until the end, so that they differ
		addresses = append(addresses, listener.Addr().String())
	}
	nodes := make([]hostSettings, clusterSize)
	for i := range nodes {
		name := fmt.Sprint("node", i)
		nodes[i] = base
		nodes[i].DataDir, nodes[i].NATSConfig = filepath.Join(base.DataDir, name), filepath.Join(base.DataDir, name+".conf")
		config := fmt.Sprintf("server_name: %s\ncluster {name: bench, listen: %s, routes: [nats://%s]}\n",
			name, addresses[i], strings.Join(addresses, ", nats://"))
		if err := os.WriteFile(nodes[i].NATSConfig, []byte(config), 0o600); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (r *rig) where() string {
	if r.row == clusterRow {
		return fmt.Sprintf(", %d nodes", clusterSize)
	}
	return ""
}
