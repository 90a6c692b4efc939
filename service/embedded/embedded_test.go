package embedded_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"golang.org/x/crypto/bcrypt"

	"github.com/muster/muster/service/embedded"
)

const (
	freePort   = "127.0.0.1:0"
	onlySystem = "accounts { SYS { users: [{user: admin, password: pw}] } }\nsystem_account: SYS\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func start(t *testing.T, options embedded.Options, config string) (*embedded.Server, error) {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	if config != "" {
		options.ConfigFile = write(t, filepath.Join(t.TempDir(), "nats.conf"), config)
	}
	srv, err := embedded.Start(options)
	if err == nil {
		t.Cleanup(srv.Close)
	}
	return srv, err
}

// store proves that a connection may use JetStream, and returns the account's stream.
func store(t *testing.T, nc *nats.Conn) jetstream.Stream {
	t.Helper()
	t.Cleanup(nc.Close)
	js := must(jetstream.New(nc))
	stream := must(js.CreateOrUpdateStream(t.Context(), jetstream.StreamConfig{Name: "KEPT"}))
	must(js.Publish(t.Context(), "KEPT", []byte("x")))
	return stream
}

// certificate returns the body of a tls block.
func certificate(t *testing.T) string {
	t.Helper()
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	pair, dir := source.TLS.Certificates[0], t.TempDir()
	file := func(name, kind string, der []byte) string {
		return write(t, filepath.Join(dir, name), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	cert := file("cert.pem", "CERTIFICATE", pair.Certificate[0])
	key := file("key.pem", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey)))
	return fmt.Sprintf("cert_file: %q, key_file: %q, ca_file: %q", cert, key, cert)
}

func TestOwnConnectionWorksWhileStrangersStayOut(t *testing.T) {
	hashed, files := string(must(bcrypt.GenerateFromPassword([]byte("pw"), bcrypt.MinCost))), certificate(t)
	const app = "APP { jetstream: enabled, users: [{user: a, password: pw, permissions: {publish: {deny: \">\"}}}] }"
	for name, c := range map[string]struct {
		options embedded.Options
		config  string
	}{
		"token":                        {options: embedded.Options{Token: "t"}},
		"token beside a system user":   {embedded.Options{Token: "t"}, onlySystem},
		"hashed token":                 {config: fmt.Sprintf("authorization {token: %q}", hashed)},
		"hashed password":              {config: fmt.Sprintf("authorization {user: a, password: %q}", hashed)},
		"users with few rights":        {config: `authorization {default_permissions: {publish: "x"}, users: [{user: a, password: pw}]}`},
		"one account with JetStream":   {config: "accounts {" + app + "\nWEB {users: [{user: w, password: pw}]}}"},
		"a chosen account":             {embedded.Options{Account: "APP"}, "accounts {" + app + "\nB {jetstream: enabled}}"},
		"certificates mapped to users": {config: "tls {" + files + ", verify_and_map: true}\nauthorization {users: [{user: a}]}"},
		"TLS first":                    {embedded.Options{Token: "t"}, "tls {" + files + ", handshake_first: true}"},
		"WebSocket with its own token": {embedded.Options{Token: "t"}, "websocket {listen: \"127.0.0.1:-1\", no_tls: true, authorization {token: w}}"},
		"auth callout": {config: fmt.Sprintf("authorization {timeout: 0.1, users: [{user: a, password: pw}], auth_callout {issuer: %s, auth_users: [a]}}",
			must(must(nkeys.CreateAccount()).PublicKey()))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.options.Listen = freePort
			srv := must(start(t, c.options, c.config))
			store(t, must(srv.Connect()))
			stranger := []nats.Option{}
			if name == "TLS first" {
				stranger = append(stranger, nats.TLSHandshakeFirst(), nats.Secure(&tls.Config{InsecureSkipVerify: true}))
			}
			if nc, err := nats.Connect(srv.URL(), stranger...); err == nil {
				nc.Close()
				t.Error("a client without credentials got in")
			}
		})
	}
}

func TestOperatorModeNeedsCredentials(t *testing.T) {
	operator, account, system, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = jwt.NoLimit
	config := fmt.Sprintf("operator: %s\nresolver: MEMORY\nsystem_account: %s\nresolver_preload {%s: %s, %[2]s: %[5]s}",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)), must(system.PublicKey()),
		claims.Subject, must(claims.Encode(operator)), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator)))
	srv := must(start(t, embedded.Options{Listen: freePort}, config))
	if _, err := srv.Connect(); err == nil || !strings.Contains(err.Error(), "--creds") {
		t.Errorf("without credentials: %v", err)
	}
	userJWT := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))
	store(t, must(srv.Connect(nats.UserJWTAndSeed(userJWT, string(must(user.Seed()))))))
}

// Every case is refused before anything listens.
func TestRefusalsNameTheFix(t *testing.T) {
	const anonymous = "authorization {users: [{user: a, password: pw}]}\nno_auth_user: a\n"
	for _, c := range []struct{ listen, token, config, want string }{
		{listen: "0.0.0.0:0", want: "NATS clients on 0.0.0.0:0 without authentication: set --token"},
		{listen: ":0", want: "NATS clients"},
		{listen: "[::]:0", want: "NATS clients"},
		{config: "listen: 0.0.0.0:-1", want: "NATS clients"},
		{listen: ":0", config: onlySystem, want: "NATS clients"},
		{listen: ":0", token: "t", config: anonymous, want: "no_auth_user"},
		{listen: freePort, config: "websocket {port: -1, no_tls: true}", want: "WebSocket"},
		{listen: freePort, config: "authorization {users: [{user: a}]}\nwebsocket {port: -1, no_tls: true, no_auth_user: a}", want: "WebSocket"},
		{listen: freePort, config: "mqtt {port: -1}", want: "MQTT"},
		{listen: freePort, token: "t", config: "cluster {name: c, port: -1}", want: "cluster routes"},
		{listen: freePort, token: "t", config: "gateway {name: c, port: -1}", want: "gateways"},
		{listen: freePort, config: "leafnodes {port: -1}", want: "leaf nodes"},
		{listen: freePort, token: "t", config: "http: 0.0.0.0:-1", want: "monitoring"},
		{listen: ":0", token: "t", config: "http_port: -1", want: "http: 127.0.0.1:8222"},
		{listen: ":0", token: "t", config: "prof_port: -1", want: "prof_port"},
		{listen: freePort, config: "\ufeffping_max: 3\r\n", want: "byte order mark"},
		{listen: "4222", want: "write host:port"},
		{listen: freePort, config: "nonsense {", want: "nats.conf"},
	} {
		if _, err := start(t, embedded.Options{Listen: c.listen, Token: c.token}, c.config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestTheAccountMustBeClear(t *testing.T) {
	for config, want := range map[string]string{
		"accounts {A {users: [{user: a}]}}":                                             "jetstream: enabled",
		"accounts {A {jetstream: enabled, users: [{user: a}]}, B {jetstream: enabled}}": "--nats-account",
	} {
		if _, err := start(t, embedded.Options{Listen: freePort}, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", config, err)
		}
	}
}

func TestOneServerToAFolderAndAPort(t *testing.T) {
	options := embedded.Options{Listen: freePort, DataDir: t.TempDir()}
	first := must(start(t, options, ""))
	store(t, must(first.Connect()))
	if _, err := start(t, options, ""); err == nil || !strings.Contains(err.Error(), "in use by another process") {
		t.Errorf("same folder: %v", err)
	}
	if _, err := start(t, embedded.Options{Listen: first.Address()}, ""); err == nil || !strings.Contains(err.Error(), first.Address()) {
		t.Errorf("same port: %v", err)
	}
	first.Close()
	if kept := must(store(t, must(must(start(t, options, "")).Connect())).Info(t.Context())).State.Msgs; kept != 2 {
		t.Errorf("%d messages after a restart, want 2", kept)
	}
}

func TestEveryWriteIsSyncedWhateverTheConfigSays(t *testing.T) {
	srv := must(start(t, embedded.Options{Listen: freePort}, onlySystem+"jetstream {sync_interval: 10m}"))
	admin := must(nats.Connect(srv.URL(), nats.UserInfo("admin", "pw")))
	defer admin.Close()
	if reply := must(admin.RequestWithContext(t.Context(), "$SYS.REQ.SERVER.PING.JSZ", nil)); !bytes.Contains(reply.Data, []byte(`"sync_always":true`)) {
		t.Errorf("got %s", reply.Data)
	}
}

func TestReloadTakesNewUsersButNoUnsafeConfig(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "nats.conf"), "authorization {users: [{user: a, password: old}]}")
	srv := must(start(t, embedded.Options{Listen: freePort, ConfigFile: path}, ""))
	own := must(srv.Connect())
	write(t, path, "authorization {users: [{user: a, password: new}]}")
	if err := srv.Reload(); err != nil {
		t.Fatal(err)
	}
	write(t, path, "leafnodes {port: -1}")
	if err := srv.Reload(); err == nil {
		t.Error("an open port was accepted")
	}
	must(nats.Connect(srv.URL(), nats.UserInfo("a", "new"))).Close()
	store(t, own)
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func TestLogsHoldNoSecrets(t *testing.T) {
	var log syncBuffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	srv := must(start(t, embedded.Options{Listen: freePort, Token: "right-secret", Logger: logger}, "trace: true\ndebug: true"))
	must(nats.Connect(srv.URL(), nats.Token("right-secret"))).Close()
	if _, err := nats.Connect(srv.URL(), nats.Token("wrong-secret")); !errors.Is(err, nats.ErrAuthorization) {
		t.Fatal(err)
	}
	srv.Close()
	if text := log.text.String(); strings.Contains(text, "-secret") || !strings.Contains(text, "authentication error") {
		t.Errorf("log:\n%s", text)
	}
}
