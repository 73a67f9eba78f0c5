package keyward

import (
	"fmt"
	"time"
)

// Status says whether the product may run, or why not.
type Status struct {
	Reason Reason
	// Offline is true if the status comes from the saved state or an installed certificate, and not
	// from the server.
	Offline bool
	// Key and License are zero unless the status is valid.
	Key     string
	License License
	// Cause is the underlying error, for logging. Even a valid status may have one, such as when
	// the server could not be reached.
	Cause error
}

// License is what a certificate says about its license.
type License struct {
	ID           string         `json:"sub"`
	Plan         string         `json:"plan"`
	Product      string         `json:"product"`
	Entitlements map[string]any `json:"entitlements"`
	// These are zero if there is no limit.
	ExpiresAt    time.Time `json:"expires_at"`
	UpdatesUntil time.Time `json:"updates_until"`
	// GraceUntil is when the grace period after ExpiresAt ends. It is zero if there is none.
	GraceUntil time.Time `json:"grace_until"`
	// InGrace is true if the license has passed ExpiresAt, and works only until GraceUntil.
	InGrace bool `json:"in_grace"`
	// Meters are as they stood when the certificate was signed.
	Meters map[string]Meter `json:"meters"`
}

// Meter is how much of an allowance is used.
type Meter struct {
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"`
	// ResetsAt is zero if the meter never resets.
	ResetsAt time.Time `json:"resets_at"`
}

// Valid reports whether the product may run.
func (s Status) Valid() bool { return s.Reason == Valid }

// Has reports whether a valid license grants an entitlement.
func (s Status) Has(entitlement string) bool {
	value, ok := s.License.Entitlements[entitlement]
	return ok && value != false
}

// Message is an English sentence for the customer.
func (s Status) Message() string {
	if message, ok := messages[s.Reason]; ok {
		return message
	}
	return fmt.Sprintf("The license is not valid (%s).", s.Reason)
}

// Reason says why a license is or is not valid. Its values are stable, so code can branch on them
// and translate them. A newer server may add more.
type Reason string

// The reasons.
const (
	Valid               Reason = "valid"
	NoLicense           Reason = "no_license"
	NotFound            Reason = "not_found"
	ProductMismatch     Reason = "product_mismatch"
	Suspended           Reason = "suspended"
	Expired             Reason = "expired"
	VersionNotCovered   Reason = "version_not_covered"
	DomainMismatch      Reason = "domain_mismatch"
	NotActivated        Reason = "not_activated"
	ActivationLimit     Reason = "activation_limit"
	TrialUsed           Reason = "trial_used"
	Unreachable         Reason = "unreachable"
	Rejected            Reason = "rejected"
	CertificateInvalid  Reason = "certificate_invalid"
	CertificateExpired  Reason = "certificate_expired"
	UnknownSigner       Reason = "unknown_signer"
	KeyMismatch         Reason = "key_mismatch"
	FingerprintMismatch Reason = "fingerprint_mismatch"
	ClockTurnedBack     Reason = "clock_turned_back"
)

var messages = map[Reason]string{
	Valid:               "The license is valid.",
	NoLicense:           "Enter a license key.",
	NotFound:            "This license key is not known. Check it for typing mistakes.",
	ProductMismatch:     "This license is for another product.",
	Suspended:           "This license is suspended. Contact the vendor.",
	Expired:             "This license has expired.",
	VersionNotCovered:   "This version came out after the updates of this license ended.",
	DomainMismatch:      "This license is for another domain.",
	NotActivated:        "This license is not activated here.",
	ActivationLimit:     "All seats of this license are in use. Free one, then try again.",
	TrialUsed:           "The trial has already been used here.",
	Unreachable:         "The license server cannot be reached. Try again later.",
	Rejected:            "The license server did not accept the request. Contact the vendor.",
	CertificateInvalid:  "The license certificate is damaged or not genuine.",
	CertificateExpired:  "The license must be checked again. Go online, or install a new certificate.",
	UnknownSigner:       "This version cannot verify the license. Install an update.",
	KeyMismatch:         "The certificate is for another license key.",
	FingerprintMismatch: "The certificate is for another installation.",
	ClockTurnedBack:     "The clock is behind. Set the right date, or go online.",
}
