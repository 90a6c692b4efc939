package playertoken

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
)

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func TestARememberedTokenEndsWithItsTimeOrItsKey(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Verifier){
		"time": func(*Verifier) { time.Sleep(time.Hour) },
		"key": func(v *Verifier) {
			_ = os.WriteFile(v.keysFile, jwks(jose.JSONWebKey{Key: newKey().Public()}), 0o600)
			must(v.reload())
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			key := newKey()
			v := must(NewVerifier("", keysFile(t, jwks(jose.JSONWebKey{Key: key.Public()}))))
			token := signed(jwt.SigningMethodES256, key, "", ana())
			first, _ := v.Verify(token)
			if again, err := v.Verify(token); err != nil || again != first {
				t.Fatalf("the token was not remembered: %v", err)
			}
			end(v)
			if _, err := v.Verify(token); err == nil {
				t.Errorf("the token outlived its %s", name)
			}
		})
	}
}

func TestNoTokenGetsTheClaimsOfAnotherInItsSlot(t *testing.T) {
	t.Parallel()
	var r recent
	parse := func(token string) (*Claims, error) { return &Claims{Player: token}, nil }
	for i := range 2 * recentTokens {
		if token := strconv.Itoa(i); must(r.claimsOf(token, nil, parse)).Player != token {
			t.Fatalf("%s got another's claims", token)
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	key := newKey()
	v := must(NewVerifier(secret, ""))
	v.keys.Store(&keySet{keys: must(parseKeys(jwks(jose.JSONWebKey{Key: key.Public()})))})
	token := signed(jwt.SigningMethodES256, key, "", ana())
	for name, verify := range map[string]func(string) (*Claims, error){"new": v.parse, "remembered": v.verify} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(verify(token))
			}
		})
	}
}
