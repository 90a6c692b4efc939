package embedded

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// IsLoopback reports whether only this machine can reach a listener on host. An empty host is every interface.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// listener is one port that a NATS config can open.
type listener struct {
	purpose string
	host    string
	port    int
	guarded bool
	fix     string
}

// checkListeners refuses every port that other machines could use without authentication.
func checkListeners(settings *server.Options) error {
	var faults []error
	for _, l := range listeners(settings) {
		if l.port != 0 && !l.guarded && !IsLoopback(l.host) {
			address := net.JoinHostPort(cmp.Or(l.host, server.DEFAULT_HOST), strconv.Itoa(max(l.port, 0)))
			faults = append(faults, fmt.Errorf("refusing to listen for %s on %s without authentication: %s", l.purpose, address, l.fix))
		}
	}
	return errors.Join(faults...)
}

func listeners(o *server.Options) []listener {
	const (
		login    = "set --token, or give the NATS config users and no no_auth_user"
		password = "add authorization {user, password} or tls to the %s block, or set its host to 127.0.0.1"
	)
	clients := hasClientLogins(o) && o.NoAuthUser == ""
	ws, mqtt, leaf := o.Websocket, o.MQTT, o.LeafNode
	leafLogins := leaf.Password != "" || leaf.Nkey != "" || len(leaf.Users) > 0
	return []listener{
		{
			"NATS clients", o.Host, o.Port, clients || verifiesPeers(o.TLSConfig) && !o.AllowNonTLS,
			login + ", or use --listen " + DefaultListen,
		},
		{
			"WebSocket clients", ws.Host, ws.Port,
			verifiesPeers(ws.TLSConfig) || ws.NoAuthUser == "" && (clients || ws.Token+ws.Password != ""),
			login + ", or set the websocket block's host to 127.0.0.1",
		},
		{
			"MQTT clients", mqtt.Host, mqtt.Port,
			verifiesPeers(mqtt.TLSConfig) || mqtt.NoAuthUser == "" && (clients || mqtt.Token+mqtt.Password != ""),
			login + ", or set the mqtt block's host to 127.0.0.1",
		},
		{
			"cluster routes", o.Cluster.Host, o.Cluster.Port,
			o.Cluster.Username != "" && o.Cluster.Password != "" || verifiesPeers(o.Cluster.TLSConfig), fmt.Sprintf(password, "cluster"),
		},
		{
			"gateways", o.Gateway.Host, o.Gateway.Port,
			o.Gateway.Username != "" && o.Gateway.Password != "" || verifiesPeers(o.Gateway.TLSConfig), fmt.Sprintf(password, "gateway"),
		},
		{
			"leaf nodes", leaf.Host, leaf.Port, leafLogins || clients && leaf.Username == "" || verifiesPeers(leaf.TLSConfig),
			"add authorization {user, password} to the leafnodes block, or set its host to 127.0.0.1",
		},
		{
			"monitoring", cmp.Or(o.HTTPHost, o.Host), cmp.Or(o.HTTPPort, o.HTTPSPort), false,
			"NATS has none for it, so write http: 127.0.0.1:8222 in the NATS config",
		},
		{"profiling", o.Host, o.ProfPort, false, "NATS has none for it, so take prof_port out of the NATS config"},
	}
}

func verifiesPeers(config *tls.Config) bool {
	return config != nil && config.ClientAuth == tls.RequireAndVerifyClientCert
}

// hasClientLogins does not count the system account's users: beside them alone, NATS lets anybody in.
func hasClientLogins(o *server.Options) bool {
	ordinary := func(account *server.Account) bool {
		return account == nil || account.Name != cmp.Or(o.SystemAccount, server.DEFAULT_SYSTEM_ACCOUNT)
	}
	return o.Authorization != "" || o.Username != "" || inOperatorMode(o) ||
		slices.ContainsFunc(o.Users, func(u *server.User) bool { return ordinary(u.Account) }) ||
		slices.ContainsFunc(o.Nkeys, func(u *server.NkeyUser) bool { return ordinary(u.Account) })
}

func inOperatorMode(o *server.Options) bool { return len(o.TrustedOperators)+len(o.TrustedKeys) > 0 }
