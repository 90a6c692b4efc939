package daemon

import (
	"errors"
	"fmt"
	"net"

	"github.com/muster/muster/playertoken"
)

// PlayerFlags let game clients call Muster themselves.
type PlayerFlags struct {
	Secret   string `name:"player-secret" env:"MUSTER_PLAYER_SECRET" placeholder:"TEXT" help:"Verify player tokens that are signed with this HS256 secret, of 32 bytes or more."`
	Keys     string `name:"player-keys" env:"MUSTER_PLAYER_KEYS" placeholder:"FILE" help:"Verify player tokens with the public keys of this JWKS. Edits apply at once."`
	Audience string `name:"player-audience" env:"MUSTER_PLAYER_AUDIENCE" placeholder:"NAME" help:"Refuse player tokens whose aud lacks this name (default: muster)."`
	HTTP     string `name:"player-http" env:"MUSTER_PLAYER_HTTP" placeholder:"ADDR" help:"Address of a second listener, which serves only players' requests."`
}

// verifier returns nil if there are no keys.
func (f PlayerFlags) verifier() (*playertoken.Verifier, error) {
	switch {
	case f.Secret != "" || f.Keys != "":
		verifier, err := playertoken.NewVerifier(f.Secret, f.Keys)
		if err == nil && f.Audience != "" {
			verifier.Audience = f.Audience
		}
		return verifier, err
	case f.HTTP != "":
		return nil, errors.New("--player-http needs --player-secret or --player-keys, to tell who is calling")
	}
	return nil, nil
}

// listen returns nil if there is no address. It comes before the service starts, so that a wrong one disturbs no shard.
func (f PlayerFlags) listen() (net.Listener, error) {
	if f.HTTP == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", f.HTTP)
	if err != nil {
		return nil, fmt.Errorf("--player-http: %w", err)
	}
	return listener, nil
}
