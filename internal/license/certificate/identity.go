package certificate

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	identityFormat   = "keyward-consumer"
	identityVersion  = 1
	maxIdentityBytes = 1 << 20
)

// Identity is what shipped builds know a consumer by: its id and its signing keys. Its JSON form is the file
// that moves a consumer to another server.
type Identity struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	// Keys are in the order in which they were made.
	Keys []IdentityKey `json:"signing_keys"`
}

// IdentityKey is a signing key with its private half, which is not encrypted.
type IdentityKey struct {
	ID       string `json:"kid"`
	State    State  `json:"state"`
	Original bool   `json:"original"`
	Public   []byte `json:"public_key"`
	// Private is the Ed25519 seed. It is empty for a key that can only verify.
	Private     []byte     `json:"private_key,omitempty"`
	CreatedAt   time.Time  `json:"created_at"`
	RetiredAt   *time.Time `json:"retired_at,omitzero"`
	ListedUntil *time.Time `json:"listed_until,omitzero"`
}

var (
	consumerIDPattern = regexp.MustCompile(`^con_[a-z0-9]{1,64}$`)
	keyIDPattern      = regexp.MustCompile(`^sig_[a-z0-9]{1,64}$`)

	errNoIdentity = errors.New("it is not the whole output of `keyward consumer export`")
)

// ReadIdentity reads and checks an identity file.
func ReadIdentity(r io.Reader) (Identity, error) {
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxIdentityBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return Identity{}, err
	}
	var identity Identity
	// The decoder's error is not shown, because it may quote a private key.
	if json.Unmarshal(content, &identity) != nil || identity.Format != identityFormat {
		return Identity{}, errNoIdentity
	}
	return identity, identity.check()
}

func (i Identity) check() error {
	if i.Version != identityVersion {
		return fmt.Errorf("it has version %d, and this Keyward reads version %d", i.Version, identityVersion)
	}
	if !consumerIDPattern.MatchString(i.ID) {
		return fmt.Errorf("%.80q is not a consumer's id", i.ID)
	}
	states := map[State]int{}
	seen := map[string]bool{}
	for _, k := range i.Keys {
		if seen[k.ID] || !k.intact() {
			return fmt.Errorf("the signing key %.80q is damaged; export the consumer again", k.ID)
		}
		seen[k.ID] = true
		states[k.State]++
	}
	if states[Current] != 1 || states[Next] != 1 || len(i.Keys) > maxKeys {
		return fmt.Errorf("it must have one current key, one next key, and at most %d keys in all", maxKeys)
	}
	return nil
}

// intact reports whether the key's fields agree with each other.
func (k IdentityKey) intact() bool {
	switch {
	case !keyIDPattern.MatchString(k.ID), len(k.Public) != ed25519.PublicKeySize:
		return false
	case k.State != Next && k.State != Current && k.State != Retired, (k.State == Retired) != (k.RetiredAt != nil):
		return false
	case k.ListedUntil != nil:
		return k.State == Retired && len(k.Private) == 0
	default:
		return len(k.Private) == ed25519.SeedSize && ed25519.PublicKey(k.Public).Equal(ed25519.NewKeyFromSeed(k.Private).Public())
	}
}
