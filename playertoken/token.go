// Package playertoken signs and verifies the JWTs by which a backend vouches for a player,
// and decides what a player's own join may add to what a token says.
package playertoken

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"

	"github.com/muster/muster/codec"
)

const (
	// MinSecretBytes is the size of HS256's hash, which RFC 7518 requires of its key.
	MinSecretBytes = 32
	// DefaultAudience is the aud by which a token names Muster.
	DefaultAudience = "muster"
	// clockSkew lets a token be used at once, though the signer's clock is a little ahead.
	clockSkew = time.Second
)

// Claims are what a token says.
type Claims struct {
	// Player is the sub claim.
	Player string
	// Expires is required, and NotBefore optional.
	Expires, NotBefore time.Time
	// Queues, unless nil, are the only ones that the player may use.
	Queues []string
	// Ticket is the part of a join that the backend vouches for.
	Ticket codec.Join
}

// payload is the claims as JSON.
type payload struct {
	jwt.RegisteredClaims
	Queues []string       `json:"queues,omitzero"`
	Ticket jsontext.Value `json:"ticket,omitzero"`
}

// Sign makes an HS256 token.
func Sign(claims Claims, secret string) (string, error) {
	if err := checkSecret(secret); err != nil {
		return "", err
	}
	if err := claims.check(); err != nil {
		return "", err
	}
	ticket, err := codec.JSON.Append(nil, &claims.Ticket)
	if err != nil {
		return "", err
	}
	written := payload{Queues: claims.Queues, Ticket: ticket}
	written.Subject, written.ExpiresAt = claims.Player, jwt.NewNumericDate(claims.Expires)
	if !claims.NotBefore.IsZero() {
		written.NotBefore = jwt.NewNumericDate(claims.NotBefore)
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, written).SignedString([]byte(secret))
}

func checkSecret(secret string) error {
	if len(secret) < MinSecretBytes {
		return fmt.Errorf("the player secret is too short: it needs %d bytes or more, such as the output of openssl rand -hex 32", MinSecretBytes)
	}
	return nil
}

func (c *Claims) check() error {
	if err := codec.CheckPlayerID("sub", c.Player); err != nil {
		return errors.New(err.Message)
	}
	if len(c.Ticket.Players) > 0 && indexOf(c.Ticket.Players, c.Player) < 0 {
		return fmt.Errorf("ticket.players: none has the id %q, the token's sub", c.Player)
	}
	return nil
}

// Permit refuses a request's queue, or one of its also, that the token does not list. The token's own also needs no listing.
func (c *Claims) Permit(queue string, also ...string) *codec.Error {
	if c.Queues == nil {
		return nil
	}
	for _, name := range append([]string{queue}, without(also, c.Ticket.Also)...) {
		if !slices.Contains(c.Queues, name) {
			return codec.Errorf(codec.Forbidden, "the token is not for the queue %.64q", name)
		}
	}
	return nil
}

// Verifier checks tokens. Its methods are safe to call from any goroutine.
type Verifier struct {
	// Audience must be in the aud of any token that has one, so that a token for another service is no use here (RFC 7519, 4.1.3).
	// It starts as [DefaultAudience], and may be changed before the first token.
	Audience string

	parser   *jwt.Parser
	secret   []byte
	keysFile string
	keys     atomic.Pointer[keySet]
	recent   recent
}

// NewVerifier accepts the tokens of an HS256 secret, of the public keys in a JWKS file, or of both.
func NewVerifier(secret, keysFile string) (*Verifier, error) {
	v := &Verifier{
		Audience: DefaultAudience,
		parser:   jwt.NewParser(jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew)),
		secret:   []byte(secret), keysFile: keysFile,
	}
	v.keys.Store(new(keySet))
	if secret != "" || keysFile == "" {
		if err := checkSecret(secret); err != nil {
			return nil, err
		}
	}
	if keysFile == "" {
		return v, nil
	}
	if _, err := v.reload(); err != nil {
		return nil, err
	}
	if len(v.keys.Load().keys) == 0 {
		return nil, fmt.Errorf("%s has no RSA, EC or Ed25519 key for signatures", keysFile)
	}
	return v, nil
}

// Verify returns the claims of a token that is genuine and in date. They are shared, so the caller must not change them.
// Its refusals never quote the token.
func (v *Verifier) Verify(token string) (*Claims, *codec.Error) {
	claims, err := v.verify(token)
	if err != nil {
		return nil, codec.Errorf(codec.Unauthorized, "player token: %.200s", err)
	}
	return claims, nil
}

func (v *Verifier) verify(token string) (*Claims, error) {
	if len(token) > codec.MaxTokenBytes {
		return nil, fmt.Errorf("it is over the limit of %d bytes", codec.MaxTokenBytes)
	}
	claims, err := v.recent.claimsOf(token, v.keys.Load(), v.parse)
	if err == nil && !time.Now().Before(claims.Expires) { // the parser's leeway is meant for nbf alone
		return nil, jwt.ErrTokenExpired
	}
	return claims, err
}

func (v *Verifier) parse(token string) (*Claims, error) {
	var read payload
	if _, err := v.parser.ParseWithClaims(token, &read, v.keysFor); err != nil {
		return nil, err
	}
	if len(read.Audience) > 0 && !slices.Contains(read.Audience, v.Audience) {
		return nil, fmt.Errorf("aud: it is for another service, not for %q (--player-audience)", v.Audience)
	}
	claims := &Claims{Player: read.Subject, Expires: read.ExpiresAt.Time, Queues: read.Queues}
	if read.NotBefore != nil {
		claims.NotBefore = read.NotBefore.Time
	}
	if err := codec.DecodeBody(read.Ticket, &claims.Ticket); err != nil {
		return nil, fmt.Errorf("ticket: %s", err.Message)
	}
	return claims, claims.check()
}

// keysFor pins the algorithms: a key is tried only under one that it is meant for, whatever the token asks.
func (v *Verifier) keysFor(token *jwt.Token) (any, error) {
	if token.Method == jwt.SigningMethodHS256 && len(v.secret) > 0 {
		return v.secret, nil
	}
	id, _ := token.Header["kid"].(string)
	var fitting jwt.VerificationKeySet
	for _, key := range v.keys.Load().keys {
		if slices.Contains(key.algorithms, token.Method.Alg()) && (id == "" || key.id == "" || id == key.id) {
			fitting.Keys = append(fitting.Keys, key.public)
		}
	}
	if len(fitting.Keys) == 0 {
		return nil, errors.New("no key fits its alg and kid")
	}
	return fitting, nil
}
