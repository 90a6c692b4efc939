package embedded

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// keyring holds, by account, the users that the process makes up for itself.
// Their keys never leave memory, and the server takes them only from inside the process.
type keyring map[string]nkeys.KeyPair

// needsOwnUser is false where the config has no users and its shared secret, if any, can be read from it.
// Adding a user there would clash with a websocket block's own authorization.
func needsOwnUser(o *server.Options) bool {
	const bcryptPrefix = "$2"
	return !inOperatorMode(o) && (len(o.Users)+len(o.Nkeys) > 0 || o.AuthCallout != nil ||
		strings.HasPrefix(o.Authorization, bcryptPrefix) || strings.HasPrefix(o.Password, bcryptPrefix))
}

// addUsers adds a user to each account, since only a running server tells which of them has JetStream.
func (k keyring) addUsers(settings *server.Options) error {
	if !needsOwnUser(settings) {
		return nil
	}
	for _, account := range append([]*server.Account{nil}, settings.Accounts...) {
		name := server.DEFAULT_GLOBAL_ACCOUNT
		if account != nil {
			name = account.Name
		}
		public, err := k.publicKey(name)
		if err != nil {
			return err
		}
		settings.Nkeys = append(settings.Nkeys, &server.NkeyUser{
			Nkey: public, Account: account, AllowedConnectionTypes: map[string]struct{}{jwt.ConnectionTypeInProcess: {}},
		})
		if callout := settings.AuthCallout; callout != nil {
			callout.AuthUsers = append(callout.AuthUsers, public)
		}
	}
	return nil
}

func (k keyring) publicKey(account string) (string, error) {
	if k[account] == nil {
		pair, err := nkeys.CreateUser()
		if err != nil {
			return "", err
		}
		k[account] = pair
	}
	return k[account].PublicKey()
}

// loginFor returns no options in operator mode, where only the operator can issue a user.
func (s *Server) loginFor(settings *server.Options) ([]nats.Option, error) {
	if inOperatorMode(settings) {
		return nil, nil
	}
	account, err := s.jetStreamAccount(settings)
	if err != nil {
		return nil, err
	}
	if !needsOwnUser(settings) {
		if account != server.DEFAULT_GLOBAL_ACCOUNT {
			return nil, fmt.Errorf("the account %s of the NATS config has no users, so no client could reach Muster", account)
		}
		return []nats.Option{nats.Token(settings.Authorization), nats.UserInfo(settings.Username, settings.Password)}, nil
	}
	public, err := s.keys.publicKey(account)
	if err != nil {
		return nil, err
	}
	return []nats.Option{nats.Nkey(public, s.keys[account].Sign)}, nil
}

func (s *Server) jetStreamAccount(settings *server.Options) (string, error) {
	names := []string{server.DEFAULT_GLOBAL_ACCOUNT}
	for _, account := range settings.Accounts {
		names = append(names, account.Name)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		account, err := s.current.Load().LookupAccount(name)
		return err != nil || !account.JetStreamEnabled()
	})
	switch wanted := s.options.Account; {
	case slices.Contains(names, wanted):
		return wanted, nil
	case len(names) == 0:
		return "", fmt.Errorf("no account of the NATS config has JetStream: add jetstream: enabled to Muster's")
	case wanted != "":
		return "", fmt.Errorf("--nats-account %q: the accounts with JetStream are %s", wanted, strings.Join(names, ", "))
	case len(names) > 1:
		return "", fmt.Errorf("the accounts %s all have JetStream: choose Muster's with --nats-account", strings.Join(names, ", "))
	}
	return names[0], nil
}
