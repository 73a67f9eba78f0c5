package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/platform/postgres"
)

type certificateJSON struct {
	Certificate string    `json:"certificate"`
	ExpiresAt   time.Time `json:"expires_at"`
}

func (s *Server) certify(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[struct {
		questionFields
		Nonce     string                `json:"nonce"`
		KnownKeys certificate.KnownKeys `json:"known_keys"`
		Heartbeat bool                  `json:"heartbeat"`
	}](r)
	if err != nil {
		return err
	}
	if err := f.KnownKeys.Check(); err != nil {
		return err
	}
	answer, err := s.ask(r, f.questionFields, f.Nonce)
	if err != nil {
		return err
	}
	if f.Heartbeat {
		answer, err = s.Licensees.KeepSeat(r.Context(), answer)
		if postgres.Unavailable(err) {
			// The software still needs a certificate for the lease that it has.
			s.Log.Error("a seat's lease was not renewed", "request_id", exchangeOf(r).entry.ID, "error", err)
		} else if err != nil {
			return err
		}
	}
	if answer.Verdict != license.VerdictValid {
		return s.Signer.Refuse(r.Context(), license.Credential(f.credentialFields), answer, f.KnownKeys)
	}
	c, err := s.Signer.Issue(r.Context(), answer, f.KnownKeys)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, certificateJSON{Certificate: c.JWT, ExpiresAt: c.ExpiresAt})
}

func (s *Server) getOutstandingCertificates(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	outstanding, err := licenses.OutstandingCertificates(r.Context(), param(r, "license"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, struct {
		Count int  `json:"count"`
		Limit *int `json:"limit"`
	}{Count: outstanding.Count, Limit: outstanding.Limit})
}

func (s *Server) clearOutstandingCertificates(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	_, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.ClearOutstandingCertificates(r.Context(), req, param(r, "license"))
	})
	return replyGone(w, err)
}
