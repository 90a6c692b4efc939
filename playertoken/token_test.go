package playertoken

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"

	"github.com/muster/muster/codec"
)

const secret = "a secret of thirty-two bytes ...."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func in(d time.Duration) int64 { return time.Now().Add(d).Unix() }

func ana() jwt.MapClaims { return jwt.MapClaims{"sub": "ana", "exp": in(time.Hour)} }

func signed(method jwt.SigningMethod, key any, id string, claims jwt.MapClaims) string {
	token := jwt.NewWithClaims(method, claims)
	if id != "" {
		token.Header["kid"] = id
	}
	return must(token.SignedString(key))
}

func jwks(keys ...jose.JSONWebKey) []byte {
	return must(json.MarshalIndent(jose.JSONWebKeySet{Keys: append([]jose.JSONWebKey{}, keys...)}, "", " "))
}

func keysFile(t *testing.T, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "keys.json")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestASignedTokenGivesItsClaimsBack(t *testing.T) {
	want := Claims{
		Player: "ana", Expires: time.Unix(in(time.Hour), 0), NotBefore: time.Unix(in(0), 0), Queues: []string{},
		Ticket: codec.Join{Players: []codec.Player{{ID: "ana", Rating: new(1512.0)}}},
	}
	got, err := must(NewVerifier(secret, "")).Verify(must(Sign(want, secret)))
	if err != nil || !reflect.DeepEqual(*got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.Permit("duel") == nil {
		t.Error("an empty list of queues permits one")
	}
}

func TestATokenMayNameItsAudience(t *testing.T) {
	for _, c := range []struct {
		audience string
		named    []string
		isTaken  bool
	}{
		{DefaultAudience, []string{"chat", "muster"}, true},
		{"game", []string{"game"}, true},
		{"game", nil, true},
		{"game", []string{"muster"}, false},
	} {
		v, claims := must(NewVerifier(secret, "")), ana()
		v.Audience, claims["aud"] = c.audience, c.named
		if _, err := v.Verify(signed(jwt.SigningMethodHS256, []byte(secret), "", claims)); (err == nil) != c.isTaken {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestBadTokensAreRefusedWithoutBeingQuoted(t *testing.T) {
	with := func(name string, value any) string {
		claims := ana()
		claims[name] = value
		if value == nil {
			delete(claims, name)
		}
		return signed(jwt.SigningMethodHS256, []byte(secret), "", claims)
	}
	genuine, other := strings.Split(with("sub", "ana"), "."), strings.Split(with("sub", "bob"), ".")
	v := must(NewVerifier(secret, ""))
	for name, c := range map[string]struct{ token, want string }{
		"another secret":    {signed(jwt.SigningMethodHS256, []byte(secret+"!"), "", ana()), "signature is invalid"},
		"changed claims":    {genuine[0] + "." + other[1] + "." + genuine[2], "signature is invalid"},
		"unsigned":          {signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", ana()), "no key fits"},
		"another algorithm": {signed(jwt.SigningMethodHS512, []byte(secret), "", ana()), "no key fits"},
		"just expired":      {with("exp", in(0)), "expired"},
		"long expired":      {with("exp", in(-time.Hour)), "expired"},
		"endless":           {with("exp", nil), "exp claim is required"},
		"early":             {with("nbf", in(time.Minute)), "not valid yet"},
		"another service's": {with("aud", "chat"), "aud: it is for another service"},
		"other services'":   {with("aud", []string{"chat", "shop"}), "aud: it is for another service"},
		"nobody's":          {with("sub", nil), "sub:"},
		"too long an id's":  {with("sub", strings.Repeat("a", 129)), "sub:"},
		"another's ticket":  {with("ticket", json.RawMessage(`{"players": [{"id": "bob"}]}`)), "ticket.players"},
		"a mistyped ticket": {with("ticket", json.RawMessage(`{"rating": 1}`)), "ticket: rating: unknown field"},
		"not a token":       {"hello-there", "malformed"},
		"huge":              {with("pad", strings.Repeat("x", codec.MaxTokenBytes)), "over the limit"},
	} {
		_, err := v.Verify(c.token)
		if err == nil || err.Code != codec.Unauthorized || !strings.Contains(err.Message, c.want) || strings.Contains(err.Message, c.token) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestEachPublicKeyVerifiesOnlyItsOwnAlgorithm(t *testing.T) {
	t.Parallel()
	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, minRSABits)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	text := jwks(
		jose.JSONWebKey{Key: rsaKey.Public(), KeyID: "r", Algorithm: "RS256"}, jose.JSONWebKey{Key: ecKey.Public(), KeyID: "e"},
		jose.JSONWebKey{Key: edKey.Public()}, jose.JSONWebKey{Key: rsaKey.Public(), KeyID: "for-secrets", Use: "enc"},
	)
	asNotepadSavesIt := append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	v := must(NewVerifier("", keysFile(t, asNotepadSavesIt)))
	for _, c := range []struct {
		method  jwt.SigningMethod
		key     crypto.PrivateKey
		id      string
		genuine bool
	}{
		{jwt.SigningMethodRS256, rsaKey, "r", true},
		{jwt.SigningMethodES256, ecKey, "", true},
		{jwt.SigningMethodEdDSA, edKey, "any", true},
		{jwt.SigningMethodPS256, rsaKey, "r", false},
		{jwt.SigningMethodRS256, rsaKey, "for-secrets", false},
		{jwt.SigningMethodES256, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), "e", false},
		{jwt.SigningMethodHS256, []byte(edKey.Public().(ed25519.PublicKey)), "", false},
	} {
		if _, err := v.Verify(signed(c.method, c.key, c.id, ana())); (err == nil) != c.genuine {
			t.Errorf("%s with the kid %q: %v", c.method.Alg(), c.id, err)
		}
	}
}

func TestWeakOrWrongKeysAreRefusedAtTheStart(t *testing.T) {
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	for want, text := range map[string][]byte{
		"must be a JWKS": []byte("-----BEGIN PUBLIC KEY-----"),
		"such as":        must(json.Marshal(jose.JSONWebKey{Key: edKey.Public()})),
		"has no RSA":     jwks(),
		"private":        jwks(jose.JSONWebKey{Key: edKey}),
		"shared":         jwks(jose.JSONWebKey{Key: []byte(secret)}),
		"2048 bits":      jwks(jose.JSONWebKey{Key: must(rsa.GenerateKey(rand.Reader, 1024)).Public()}),
	} {
		if _, err := NewVerifier("", keysFile(t, text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, short := range []string{"", secret[:MinSecretBytes-1]} {
		if _, err := NewVerifier(short, ""); !strings.Contains(fmt.Sprint(err), "too short") {
			t.Errorf("the secret %q: %v", short, err)
		}
	}
}

func TestKeysReloadAndAWrongFileChangesNothing(t *testing.T) {
	t.Parallel()
	old, next := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	path := keysFile(t, jwks(jose.JSONWebKey{Key: old.Public()}))
	v := must(NewVerifier("", path))
	accepts := func(key *ecdsa.PrivateKey) bool {
		_, err := v.Verify(signed(jwt.SigningMethodES256, key, "", ana()))
		return err == nil
	}
	_ = os.WriteFile(path, []byte(`{"keys": [`), 0o600)
	if _, err := v.reload(); err == nil || !accepts(old) {
		t.Fatalf("after a wrong file: %v", err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go v.Watch(ctx, slog.New(slog.DiscardHandler))
	_ = os.WriteFile(path, jwks(jose.JSONWebKey{Key: next.Public()}), 0o600)
	for !accepts(next) && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	if accepts(old) || !accepts(next) {
		t.Error("the keys were not replaced")
	}
}
