package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/license"
)

type credentialFields struct {
	ConsumerID string `json:"consumer"`
	Key        string `json:"key"`
}

type questionFields struct {
	credentialFields
	Domain       string   `json:"domain"`
	Fingerprint  string   `json:"fingerprint"`
	Entitlements []string `json:"entitlements"`
}

type activationFields struct {
	credentialFields
	seatFields
}

// verdictJSON is shown to whoever has the key, so it has nothing of the vendor's own.
type verdictJSON struct {
	Valid        bool                 `json:"valid"`
	Code         license.Verdict      `json:"code"`
	LicenseID    *string              `json:"license_id"`
	Status       *license.Status      `json:"status"`
	ExpiresAt    *time.Time           `json:"expires_at"`
	Entitlements license.Entitlements `json:"entitlements"`
}

func (s *Server) ask(r *http.Request) (license.Answer, error) {
	f, err := decode[questionFields](r)
	if err != nil {
		return license.Answer{}, err
	}
	answer, err := s.Licensees.Validate(r.Context(), license.Question{
		Credential: license.Credential(f.credentialFields), Domain: f.Domain, Fingerprint: f.Fingerprint, Entitlements: f.Entitlements,
	})
	if err == nil && answer.Verdict != license.VerdictNotFound {
		exchangeOf(r).entry.ConsumerID = answer.Question.ConsumerID
	}
	return answer, err
}

func (s *Server) validate(w http.ResponseWriter, r *http.Request) error {
	answer, err := s.ask(r)
	if err != nil {
		return err
	}
	j := verdictJSON{Valid: answer.Verdict == license.VerdictValid, Code: answer.Verdict, LicenseID: orNull(answer.License.ID)}
	if t := answer.License.Terms; t != nil {
		j.Status, j.ExpiresAt, j.Entitlements = &t.Status, t.ExpiresAt, t.Entitlements
	}
	return reply(w, http.StatusOK, j)
}

var licensee = event.Actor{Type: event.ByLicensee}

func (s *Server) activate(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[activationFields](r)
	if err != nil {
		return err
	}
	a, err := s.Licensees.Activate(actingAs(r, licensee).Context(), license.Credential(f.credentialFields), f.seat())
	if err != nil {
		return err
	}
	exchangeOf(r).entry.ConsumerID = field.Trim(f.ConsumerID)
	return reply(w, http.StatusOK, newActivationJSON(a))
}

func (s *Server) deactivate(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[activationFields](r)
	if err != nil {
		return err
	}
	if err = s.Licensees.Deactivate(actingAs(r, licensee).Context(), license.Credential(f.credentialFields), f.seat()); err == nil {
		exchangeOf(r).entry.ConsumerID = field.Trim(f.ConsumerID)
	}
	return replyGone(w, err)
}
