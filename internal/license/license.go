// Package license is Keyward's core: what a license is, the rules for its
// fields, the contract that providers meet, and the use cases on top of it.
package license

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

// IDPrefix starts every license id and no key, so one path segment can be either.
const IDPrefix = "lic_"

// ErrNotFound is also the answer for a license of another account.
var ErrNotFound = fault.New(fault.NotFound, "there is no such license")

// License is one right to use a product. The JSON names are a stored format:
// add to them, and never rename one.
type License struct {
	// ID never changes, and is not a secret.
	ID string `json:"id"`
	// Key is the secret that the licensee holds.
	Key  string `json:"key"`
	Name string `json:"name"`
	// Domains starts with the production domain.
	Domains   []string  `json:"domains"`
	CreatedAt time.Time `json:"created_at"`
	// Terms is nil if the provider's licenses have no lifecycle. Features says which of the terms it has.
	Terms *Terms `json:"terms,omitzero"`
	// Tags is nil for an Authority's license, and for a license that has no tags. A cached list that several
	// consumers share never holds tags.
	Tags *Tags `json:"tags,omitzero"`
}

// ProductionDomain returns the first domain, or "" if there is none.
func (l License) ProductionDomain() string { return first(l.Domains) }

// Title returns the license's name, or its id if it was made at a provider that needs no name.
func (l License) Title() string { return cmp.Or(l.Name, l.ID) }

// Cursor returns the license's position in a list.
func (l License) Cursor() cursor.Cursor { return cursor.At(l.CreatedAt, l.ID) }

// IsID reports whether a reference to a license is its id rather than its key.
func IsID(ref string) bool { return strings.HasPrefix(field.Unwrap(ref), IDPrefix) }

// DeriveID gives an id to a license whose provider knows it only by its key.
func DeriveID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return IDPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:26])
}

func first(domains []string) string {
	if len(domains) == 0 {
		return ""
	}
	return domains[0]
}
