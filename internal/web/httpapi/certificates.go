package httpapi

import (
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

type certificateJSON struct {
	Certificate string    `json:"certificate"`
	ExpiresAt   time.Time `json:"expires_at"`
}

func (s *Server) certify(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[struct {
		questionFields
		Nonce string `json:"nonce"`
	}](r)
	if err != nil {
		return err
	}
	answer, err := s.ask(r, f.questionFields, f.Nonce)
	if err != nil {
		return err
	}
	c, err := s.Signer.Issue(r.Context(), answer)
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

// publicKeys answers in RFC 7517's form, without the usual envelope.
func (s *Server) publicKeys(w http.ResponseWriter, r *http.Request) error {
	keys, err := s.Signer.PublicKeys(r.Context())
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, struct {
		Keys []jose.JSONWebKey `json:"keys"`
		Meta *freshnessJSON    `json:"meta,omitzero"`
	}{keys.Keys, staleness(w)})
}

func (s *Server) rotateSigningKey(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	if err := s.Signer.Rotate(r.Context()); err != nil {
		return err
	}
	keys, err := s.Signer.PublicKeys(r.Context())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, keys)
}
