package playertoken

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	minRSABits = 2048
	watchEvery = 500 * time.Millisecond
)

// keySet is a JWKS file's text, and its keys for signatures.
type keySet struct {
	text []byte
	keys []publicKey
}

type publicKey struct {
	id         string
	algorithms []string
	public     crypto.PublicKey
}

// Watch reads the keys again whenever their file changes, until ctx ends. A wrong file changes nothing.
func (v *Verifier) Watch(ctx context.Context, log *slog.Logger) {
	if v.keysFile == "" {
		return
	}
	for reported := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchEvery):
		}
		switch changed, err := v.reload(); {
		case changed:
			reported = ""
			log.Info("player keys reloaded", "keys", len(v.keys.Load().keys))
		case err != nil && err.Error() != reported:
			reported = err.Error()
			log.Error("player keys not reloaded; the old ones stay in force", "cause", err)
		}
	}
}

func (v *Verifier) reload() (changed bool, err error) {
	text, err := os.ReadFile(v.keysFile)
	if err != nil {
		return false, fmt.Errorf("player keys: %w", err)
	}
	if known := v.keys.Load().text; known != nil && bytes.Equal(text, known) {
		return false, nil
	}
	keys, err := parseKeys(text)
	if err != nil {
		return false, fmt.Errorf("%s: %w", v.keysFile, err)
	}
	v.keys.Store(&keySet{text, keys})
	return true, nil
}

// parseKeys passes over keys of other types and uses, as RFC 7517 advises.
func parseKeys(text []byte) (keys []publicKey, err error) {
	const shape = `it must be a JWKS, which is JSON in UTF-8 such as {"keys": [{"kty": "EC", ...}]}`
	var set struct{ Keys []json.RawMessage }
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &set); err != nil {
		return nil, fmt.Errorf("%s: %w", shape, err)
	}
	if set.Keys == nil {
		return nil, errors.New(shape)
	}
	for i, written := range set.Keys {
		key, err := parseKey(written)
		if err != nil {
			return nil, fmt.Errorf("keys[%d]: %w", i, err)
		}
		if len(key.algorithms) > 0 {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func parseKey(text []byte) (publicKey, error) {
	var jwk jose.JSONWebKey
	switch err := jwk.UnmarshalJSON(text); {
	case errors.Is(err, jose.ErrUnsupportedKeyType), err == nil && jwk.Use == "enc":
		return publicKey{}, nil
	case err != nil:
		return publicKey{}, err
	case !jwk.IsPublic():
		return publicKey{}, errors.New("it is a private or a shared key; give only public ones")
	}
	key := publicKey{id: jwk.KeyID, public: jwk.Key}
	switch public := jwk.Key.(type) {
	case *rsa.PublicKey:
		if public.N.BitLen() < minRSABits {
			return publicKey{}, fmt.Errorf("an RSA key needs %d bits or more", minRSABits)
		}
		key.algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
	case *ecdsa.PublicKey:
		key.algorithms = map[string][]string{"P-256": {"ES256"}, "P-384": {"ES384"}, "P-521": {"ES512"}}[public.Params().Name]
	case ed25519.PublicKey:
		key.algorithms = []string{"EdDSA"}
	}
	key.algorithms = slices.DeleteFunc(key.algorithms, func(name string) bool { return jwk.Algorithm != "" && name != jwk.Algorithm })
	return key, nil
}
