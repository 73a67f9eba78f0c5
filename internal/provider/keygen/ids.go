package keygen

import (
	"encoding/hex"
	"strings"

	"github.com/google/uuid"

	"keyward/internal/field"
	"keyward/internal/license"
)

// operations is the namespace of the UUIDs that are derived from operations. If it changed, a create that
// is pending during the upgrade could happen twice.
var operations = uuid.MustParse("5d0c6f0e-8a1b-4c53-9b7e-3f2a64c1d9e8")

// uuidFor returns the UUID of the license that an operation creates.
func uuidFor(operationID string) uuid.UUID { return uuid.NewSHA1(operations, []byte(operationID)) }

// IDFor implements license.RepeatingDriver.
func (*driver) IDFor(operationID string) string { return LicenseID(uuidFor(operationID)) }

// LicenseID returns Keyward's id of a license: lic_ and then Keygen's UUID without its hyphens.
func LicenseID(id uuid.UUID) string { return license.IDPrefix + hex.EncodeToString(id[:]) }

// uuidOf is the inverse of LicenseID.
func uuidOf(licenseID string) (uuid.UUID, bool) {
	id, err := uuid.Parse(strings.TrimPrefix(licenseID, license.IDPrefix))
	return id, err == nil && LicenseID(id) == licenseID
}

// The lengths of a key that can be looked up. Keygen has no shorter keys, which also rules out the path
// segments . and .., and servers refuse much longer URLs.
const (
	minKey = 6
	maxKey = 4096
)

// Identify implements license.Driver. A key does not tell the license's id.
func (*driver) Identify(ref string) license.Handle {
	switch {
	case license.IsID(ref):
		return license.Handle{ID: ref}
	case sendable(ref):
		return license.Handle{Key: ref}
	default:
		return license.Handle{}
	}
}

func sendable(key string) bool { return minKey <= len(key) && len(key) <= maxKey && field.Visible(key) }

// pathOf returns where a license is. It has only the id, so that no write puts a key in a URL.
func pathOf(h license.Handle) (string, error) {
	id, ok := uuidOf(h.ID)
	if !ok {
		return "", license.ErrNotFound
	}
	return "/licenses/" + id.String(), nil
}
