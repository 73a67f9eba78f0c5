package apptest

import (
	"encoding/json"
	"testing"
)

// Software is a licensee's installation, which has a key and no token. Empty
// fields are not sent.
type Software struct {
	Client Client `json:"-"`

	Consumer     string   `json:"consumer,omitempty"`
	Key          string   `json:"key,omitempty"`
	Domain       string   `json:"domain,omitempty"`
	Fingerprint  string   `json:"fingerprint,omitempty"`
	Entitlements []string `json:"entitlements,omitempty"`
	Product      string   `json:"product,omitempty"`
	ReleasedAt   string   `json:"released_at,omitempty"`
	KeepsSeat    bool     `json:"heartbeat,omitempty"`
}

// Software returns an installation of the vendor's product.
func (c *Cluster) Software(vendor Consumer, key string) Software {
	return Software{Client: c.Client(""), Consumer: vendor.ID, Key: key}
}

// On returns a copy that calls another replica.
func (s Software) On(r *Replica) Software {
	s.Client = s.Client.On(r)
	return s
}

// At returns a copy that runs on a domain.
func (s Software) At(domain string) Software {
	s.Domain = domain
	return s
}

// As returns a copy with a fingerprint.
func (s Software) As(fingerprint string) Software {
	s.Fingerprint = fingerprint
	return s
}

// Needing returns a copy that asks for entitlements.
func (s Software) Needing(entitlements ...string) Software {
	s.Entitlements = entitlements
	return s
}

// WithHeartbeat returns a copy whose requests for a certificate also keep its seat.
func (s Software) WithHeartbeat() Software {
	s.KeepsSeat = true
	return s
}

// Post sends the installation's fields to path.
func (s Software) Post(path string) Answer {
	body, err := json.Marshal(s)
	if err != nil {
		return Answer{Err: err}
	}
	return s.Client.Post(path, string(body))
}

// Activate asks for a seat.
func (s Software) Activate() Answer { return s.Post("/api/activate") }

// Deactivate gives up its seat.
func (s Software) Deactivate() Answer { return s.Post("/api/deactivate") }

// Heartbeat keeps its seat.
func (s Software) Heartbeat() Answer { return s.Post("/api/heartbeat") }

// Certify asks for an offline certificate.
func (s Software) Certify() Answer { return s.Post("/api/certificate") }

// Verdict validates the key and returns the code.
func (s Software) Verdict(t testing.TB) string {
	t.Helper()
	v := Data[struct {
		Valid bool
		Code  string
	}](t, s.Post("/api/validate"))
	if v.Valid != (v.Code == "valid") {
		t.Errorf("valid is %t with the code %s", v.Valid, v.Code)
	}
	return v.Code
}

// TokenlessPaths are the routes that a licensee's software calls without a token.
var TokenlessPaths = []string{"/api/validate", "/api/activate", "/api/deactivate", "/api/certificate", "/api/heartbeat", "/api/trials", "/api/recover"}
