// Package secret encrypts the secrets that Keyward stores.
//
// A sealed value is a format byte (1), then AES-256-GCM's nonce, ciphertext
// and tag. The id of the row that owns it is the associated data, so a value
// that is copied to another row does not open.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const (
	format  = 1
	keySize = 32
)

// ErrUnreadable means that the key that sealed a value is not in the ring.
var ErrUnreadable = errors.New("no key in ENCRYPTION_KEYS decrypts it")

// Keyring encrypts with its first key, and decrypts with any of its keys.
type Keyring struct {
	keys []cipher.AEAD
}

// GenerateKey returns a new key in the form that ParseKeyring reads.
func GenerateKey() string {
	key := make([]byte, keySize)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// ParseKeyring reads comma-separated base64 keys.
func ParseKeyring(s string) (Keyring, error) {
	var ring Keyring
	for i, encoded := range strings.Split(s, ",") {
		key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if err != nil || len(key) != keySize {
			return Keyring{}, fmt.Errorf("key %d is not 32 bytes in base64; `keyward keys generate` makes one", i+1)
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return Keyring{}, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return Keyring{}, err
		}
		ring.keys = append(ring.keys, aead)
	}
	return ring, nil
}

// Seal encrypts a secret for the row with the given id.
func (k Keyring) Seal(owner string, plain []byte) []byte {
	return k.keys[0].Seal([]byte{format}, nil, plain, []byte(owner)) // this AEAD draws its own random nonce
}

// Open reverses Seal.
func (k Keyring) Open(owner string, sealed []byte) ([]byte, error) {
	if len(sealed) > 0 && sealed[0] == format {
		for _, key := range k.keys {
			if plain, err := key.Open(nil, nil, sealed[1:], []byte(owner)); err == nil {
				return plain, nil
			}
		}
	}
	return nil, ErrUnreadable
}

// UnmarshalText calls ParseKeyring, so that a Keyring can be read from a setting.
func (k *Keyring) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKeyring(string(text))
	return err
}
