package license

import (
	"fmt"
	"regexp"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	// HistoryPerRow keeps a History within the size of a row that can be imported.
	HistoryPerRow = 100
	// maxFoldedProduct keeps a UsedTrial within the size of an entry in a Postgres index.
	maxFoldedProduct = 1500
)

// History is a part of what a consumer remembers even after a license is gone. The JSON names are those of
// the API and of an export.
type History struct {
	RetiredKeys []RetiredKey      `json:"retired_keys,omitempty"`
	UsedTrials  []UsedTrial       `json:"used_trials,omitempty"`
	Payments    []ExportedPayment `json:"payments,omitempty"`
}

// RetiredKey is a key that was rotated or deleted.
type RetiredKey struct {
	// Hash is the key's HashKey.
	Hash string `json:"hash"`
	// LicenseKey is the key that the license has now, or empty if the license was deleted.
	LicenseKey string `json:"license_key,omitzero"`
	// Revived says, in an import, that the same file has the key as a license again. It is not stored.
	Revived bool `json:"revived,omitzero"`
}

// UsedTrial says that an installation has had its trial of a product.
type UsedTrial struct {
	// Product is folded by field.Fold.
	Product     string `json:"product,omitzero"`
	Fingerprint string `json:"fingerprint"`
	// LicenseKey is the trial's key, or empty if the trial was converted or deleted.
	LicenseKey string `json:"license_key,omitzero"`
}

// Len returns the number of entries.
func (h History) Len() int { return len(h.RetiredKeys) + len(h.UsedTrials) + len(h.Payments) }

var keyHash = regexp.MustCompile(`^[0-9a-f]{64}$`)

// check normalises the entries in place.
func (h History) check() error {
	if h.Len() > HistoryPerRow {
		return fault.Invalid("retired_keys", fmt.Sprintf("must have at most %d entries, together with used_trials and payments", HistoryPerRow))
	}
	faults := fault.Fields{}
	for i, retired := range h.RetiredKeys {
		faults.AddIf(!keyHash.MatchString(retired.Hash), "retired_keys", fmt.Sprintf("entry %d needs a hash of 64 hexadecimal digits in lower case", i+1))
	}
	for i := range h.UsedTrials {
		trial := &h.UsedTrials[i]
		fingerprint, err := field.Name(trial.Fingerprint)
		trial.Fingerprint = SeatName(fingerprint)
		trial.Product = field.Fold(trial.Product)
		faults.AddIf(err != nil || len(trial.Product) > maxFoldedProduct, "used_trials",
			fmt.Sprintf("entry %d needs a fingerprint, and may have a product, of up to 255 characters", i+1))
	}
	for i, payment := range h.Payments {
		if err := payment.check(); err != nil {
			faults.Add("payments", fmt.Sprintf("entry %d: %s", i+1, err))
		}
	}
	return faults.Err()
}
