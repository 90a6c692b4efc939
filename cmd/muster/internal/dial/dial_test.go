package dial_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/cmd/muster/internal/dial"
	"github.com/muster/muster/service/embedded"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A refusal must end Await, which would otherwise wait for ever as if the server were down.
func TestTLSAndCredentials(t *testing.T) {
	dir, quiet := t.TempDir(), slog.New(slog.DiscardHandler)
	file := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		return must(path, os.WriteFile(path, content, 0o600))
	}
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	self := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert := file("cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, self, self, private.Public(), private))}))
	key := file("key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))

	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	creds := file("creds", must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
	config := fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, handshake_first: true, timeout: 30}\n", cert, key) +
		fmt.Sprintf("operator: %s\nresolver: MEMORY\nsystem_account: %s\nresolver_preload {%[2]s: %s}",
			must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
			must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator)))
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: dir, ConfigFile: file("conf", []byte(config)), Logger: quiet}))
	defer server.Close()

	for name, spoil := range map[string]func(*dial.Flags){
		"":                    func(*dial.Flags) {},
		"no authority":        func(f *dial.Flags) { f.TLSCA = "" },
		"no certificate":      func(f *dial.Flags) { f.TLSCert = "" },
		"no credentials":      func(f *dial.Flags) { f.Creds = "" },
		"missing credentials": func(f *dial.Flags) { f.Creds += ".gone" },
	} {
		flags := dial.Flags{Server: server.URL(), Creds: creds, TLSCA: cert, TLSCert: cert, TLSKey: key, TLSFirst: true}
		spoil(&flags)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		nc, err := flags.Await(ctx, quiet)
		cancel()
		nc.Close()
		if (err == nil) != (name == "") || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestShownHasNoCredentials(t *testing.T) {
	const want = "nats://a:1,b:2,tls://c"
	if got := (dial.Flags{Server: "nats://ana:p@ss@a:1,token@b:2,tls://c"}).Shown(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
