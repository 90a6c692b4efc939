package integration

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/integration/internal/rig"
)

// login is a NATS config that keeps strangers out, the flags that get in, and what they must not show.
type login struct {
	config string
	flags  []string
	secret string
}

func TestServeLogsInToAnExistingSystem(t *testing.T) {
	t.Parallel()
	for name, l := range map[string]login{
		"token":    {"authorization {token: hunter2}", []string{"--token", "hunter2"}, "hunter2"},
		"password": {"authorization {user: u, password: hunter2}", []string{"--user", "u", "--password", "hunter2"}, "hunter2"},
		"creds":    credsLogin(t),
		"tls":      certificateLogin(t),
	} {
		t.Run(name, func(t *testing.T) {
			_, address := rig.NATS(t, rig.JetStream(t)+l.config)
			p := rig.Muster(t, "muster", append(l.flags, "--log-level", "debug", "--server", address)...).Start().AwaitReady()
			if code := p.Stop(syscall.SIGTERM); code != 0 || strings.Contains(p.Log(), l.secret) {
				t.Errorf("it exited with code %d, or showed %q", code, l.secret)
			}
			stranger := rig.Muster(t, "stranger", "--server", "nats://eve:wrong-guess@"+address).Start()
			if code := stranger.Wait(); code == 0 || strings.Contains(stranger.Log(), "wrong-guess") {
				t.Errorf("without the login it exited with code %d, or showed its password", code)
			}
		})
	}
}

// The image and the chart always set MUSTER_TOKEN, whatever the NATS system asks for.
func TestTheHTTPTokenIsNotInTheWayOfTheNATSLogin(t *testing.T) {
	t.Parallel()
	for name, system := range map[string]struct{ config, variable string }{
		"no login":       {"", ""},
		"a default user": {"authorization {users: [{user: u, password: p}]}\nno_auth_user: u", ""},
		"its own token":  {"authorization {token: for-nats}", "NATS_TOKEN=for-nats"},
		"the same token": {"authorization {token: for-http}", "NATS_TOKEN=of-another-system"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, address := rig.NATS(t, rig.JetStream(t)+system.config)
			p := rig.Muster(t, "muster", "--server", address)
			p.Env = append(strings.Fields(system.variable), "MUSTER_TOKEN=for-http")
			p.Start().AwaitReady()
			for token, want := range map[string]int{"for-http": http.StatusOK, "for-nats": http.StatusUnauthorized, "": http.StatusUnauthorized} {
				reply, err := http.Get("http://:" + token + "@" + p.HTTP + "/stats")
				rig.Check(t, err)
				reply.Body.Close()
				if reply.StatusCode != want {
					t.Errorf("HTTP with the token %q: got %d, want %d", token, reply.StatusCode, want)
				}
			}
			stats := exec.Command(rig.Binary(t), "stats", "duel", "--server", address)
			stats.Env = p.Env
			mustContain(t, string(must(stats.CombinedOutput())), "duel")
		})
	}
}

func credsLogin(t *testing.T) login {
	t.Helper()
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	id := func(key nkeys.KeyPair) string { return must(key.PublicKey()) }
	claims := jwt.NewAccountClaims(id(account))
	claims.Limits.DiskStorage = jwt.NoLimit
	config := fmt.Sprintf("operator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%[2]s: %s, %s: %s}",
		must(jwt.NewOperatorClaims(id(operator)).Encode(operator)),
		id(system), must(jwt.NewAccountClaims(id(system)).Encode(operator)), id(account), must(claims.Encode(operator)))
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(id(user)).Encode(account)), must(user.Seed())))
	return login{config, []string{"--creds", rig.File(t, "user.creds", string(creds))}, string(must(user.Seed()))}
}

// certificateLogin uses one self-signed certificate as the server's, the client's and the authority.
func certificateLogin(t *testing.T) login {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	rig.Check(t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	write := func(kind string, data []byte) string {
		return rig.File(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
	}
	certificate := write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private)))
	key := write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
	config := fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 30}", certificate, key)
	return login{config, []string{"--tlscert", certificate, "--tlskey", key, "--tlsca", certificate}, "PRIVATE KEY"}
}

func TestServeSaysWhatASystemWithoutJetStreamNeeds(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"server":  "",
		"account": rig.JetStream(t) + "accounts {GAMES {users: [{user: u, password: p}]}}\nno_auth_user: u",
	} {
		_, address := rig.NATS(t, config)
		p := rig.Muster(t, name, "--server", address).Start()
		if p.Wait() == 0 {
			t.Errorf("%s: it exited with code 0", name)
		}
		mustContain(t, p.Log(), "has no JetStream", "-js")
	}
}
