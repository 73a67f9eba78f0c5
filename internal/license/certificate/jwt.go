package certificate

import (
	"crypto/ed25519"
	"encoding/base64"

	"github.com/go-json-experiment/json"
)

// jwtKey signs compact JWTs. Its header is encoded once, because go-jose's signer spends half as
// long on encoding the header each time as on the signature.
type jwtKey struct {
	private ed25519.PrivateKey
	header  string
}

func newJWTKey(id string, seed []byte) (*jwtKey, error) {
	header, err := json.Marshal(struct {
		Algorithm string `json:"alg"`
		KeyID     string `json:"kid"`
		Type      string `json:"typ"`
	}{Algorithm: "EdDSA", KeyID: id, Type: "JWT"})
	return &jwtKey{private: ed25519.NewKeyFromSeed(seed), header: base64.RawURLEncoding.EncodeToString(header)}, err
}

// sign returns the claims as a compact JWT.
func sign[Claims claims | refusalClaims](key *jwtKey, c Claims) (string, error) {
	payload, err := json.Marshal(&c, json.Deterministic(true))
	if err != nil {
		return "", err
	}
	signed := key.header + "." + base64.RawURLEncoding.EncodeToString(payload)
	return signed + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(key.private, []byte(signed))), nil
}
