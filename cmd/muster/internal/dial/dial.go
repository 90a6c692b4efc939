// Package dial connects to a NATS system with the credentials and TLS flags of the nats CLI.
package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// A NATS restart should cost little more than it takes, and a dead link should be noticed within seconds.
	reconnectWait = 100 * time.Millisecond
	pingEvery     = 2 * time.Second
	pingsMissed   = 3
	retryEvery    = time.Second
)

// Flags say where NATS is and how to log in.
type Flags struct {
	Server      string `short:"s" env:"MUSTER_SERVER,NATS_URL" placeholder:"URL" help:"${server_help}"`
	Token       string `env:"MUSTER_TOKEN,NATS_TOKEN" placeholder:"TOKEN" help:"Muster's token. serve requires it of HTTP clients, and of the embedded server's."`
	NATSToken   string `name:"nats-token" env:"MUSTER_NATS_TOKEN,NATS_TOKEN" placeholder:"TOKEN" help:"The token of a NATS system that has its own."`
	User        string `env:"MUSTER_USER,NATS_USER" placeholder:"NAME" help:"User name, or a token if there is no password."`
	Password    string `env:"MUSTER_PASSWORD,NATS_PASSWORD" placeholder:"TEXT" help:"The user's password."`
	Creds       string `env:"MUSTER_CREDS,NATS_CREDS" placeholder:"FILE" help:"Credentials file."`
	NKey        string `name:"nkey" env:"MUSTER_NKEY,NATS_NKEY" placeholder:"FILE" help:"NKey seed file."`
	TLSCert     string `name:"tlscert" env:"MUSTER_TLSCERT,NATS_CERT" placeholder:"FILE" and:"certificate" help:"TLS client certificate."`
	TLSKey      string `name:"tlskey" env:"MUSTER_TLSKEY,NATS_KEY" placeholder:"FILE" and:"certificate" help:"Its private key."`
	TLSCA       string `name:"tlsca" env:"MUSTER_TLSCA,NATS_CA" placeholder:"FILE" help:"Certificate authority to trust."`
	TLSFirst    bool   `name:"tlsfirst" env:"MUSTER_TLSFIRST" help:"Do the TLS handshake before the server's greeting."`
	InboxPrefix string `env:"MUSTER_INBOX_PREFIX" placeholder:"SUBJECT" help:"Where replies go, in place of _INBOX."`
	JSDomain    string `name:"js-domain" env:"MUSTER_JS_DOMAIN" placeholder:"NAME" help:"The JetStream domain, if it is another than that of the server, as on a leaf node."`
}

// Connect tries once. The connection then reconnects for ever.
func (f Flags) Connect(extra ...nats.Option) (*nats.Conn, error) {
	nc, err := f.logIn(append(f.options(), extra...))
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		return nil, errors.New("--server is not a URL: write nats://host:port") // the cause would repeat any password
	}
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("%s refused the login (%w): check --token, --nats-token, --user, --creds or --nkey", f.Shown(), err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", f.Shown(), err)
	}
	return nc, nil
}

// Await connects, waiting for as long as the server cannot be reached. A refusal is an error.
func (f Flags) Await(ctx context.Context, log *slog.Logger, extra ...nats.Option) (*nats.Conn, error) {
	for told := false; ; told = true {
		nc, err := f.Connect(extra...)
		if !Unreachable(err) {
			return nc, err
		}
		if !told {
			log.Warn("waiting for NATS", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

// Unreachable reports whether a connection failed because no server answered.
func Unreachable(err error) bool {
	network, failed := errors.AsType[*net.OpError](err)
	const tlsAlert = "remote error"
	return failed && network.Op != tlsAlert || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF)
}

// Shown is the server's URL without any credentials in it.
func (f Flags) Shown() string {
	if f.Server == "" {
		return nats.DefaultURL
	}
	var shown []string
	for address := range strings.SplitSeq(f.Server, ",") {
		if at := strings.LastIndexByte(address, '@'); at >= 0 {
			scheme, _, found := strings.Cut(address, "://")
			address = address[at+1:]
			if found {
				address = scheme + "://" + address
			}
		}
		shown = append(shown, address)
	}
	return strings.Join(shown, ",")
}

func (f Flags) options() []nats.Option {
	options := []nats.Option{
		nats.Name("muster"), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(pingsMissed),
	}
	if f.TLSCert != "" {
		options = append(options, nats.ClientCert(f.TLSCert, f.TLSKey))
	}
	if f.TLSCA != "" {
		options = append(options, nats.RootCAs(f.TLSCA))
	}
	if f.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if f.InboxPrefix != "" {
		options = append(options, nats.CustomInboxPrefix(f.InboxPrefix))
	}
	return options
}

// logIn connects with the first login that the server takes.
func (f Flags) logIn(options []nats.Option) (nc *nats.Conn, err error) {
	logins, err := f.logins()
	for _, login := range logins {
		nc, err = nats.Connect(f.Server, append(slices.Clip(options), login)...)
		if !errors.Is(err, nats.ErrAuthorization) {
			break
		}
	}
	return nc, err
}

func (f Flags) logins() ([]nats.Option, error) {
	switch {
	case f.Creds != "":
		return []nats.Option{nats.UserCredentials(f.Creds)}, nil
	case f.NKey != "":
		login, err := nats.NkeyOptionFromSeed(f.NKey)
		if err != nil {
			return nil, err
		}
		return []nats.Option{login}, nil
	case f.Password != "":
		return []nats.Option{nats.UserInfo(f.User, f.Password)}, nil
	case f.User != "":
		return []nats.Option{nats.Token(f.User)}, nil
	}
	// Muster's token opens a server that Muster embeds. On any other it may only guard HTTP, and a
	// server with no_auth_user refuses a token but takes a client that has none.
	var logins []nats.Option
	for _, token := range slices.Compact([]string{cmp.Or(f.NATSToken, f.Token), f.Token, ""}) {
		logins = append(logins, nats.Token(token))
	}
	return logins, nil
}
