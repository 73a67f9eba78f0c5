package httpapi

import (
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"

	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
)

type signingKeyJSON struct {
	ID        string            `json:"kid"`
	State     certificate.State `json:"state"`
	CanSign   bool              `json:"can_sign"`
	Shared    bool              `json:"shared"`
	CreatedAt time.Time         `json:"created_at"`
	RetiredAt *time.Time        `json:"retired_at"`
}

// publicKeys answers in RFC 7517's form, without the usual envelope.
func (s *Server) publicKeys(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	consumerID := license.ConsumerID(q.textOrEmpty("consumer"))
	if err := q.check(); err != nil {
		return err
	}
	if consumerID == "" {
		return fault.Invalid("consumer", "is required, because each consumer has its own keys: ask for /.well-known/jwks.json?consumer=ID")
	}
	logConsumer(r, consumerID)
	keys, err := s.Signer.Keys(r.Context(), consumerID)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, struct {
		Keys []jose.JSONWebKey `json:"keys"`
		Meta *freshnessJSON    `json:"meta,omitzero"`
	}{certificate.KeySet(keys).Keys, staleness(w)})
}

func (s *Server) listSigningKeys(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	keys, err := s.Signer.Keys(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	return replySigningKeys(w, keys)
}

func (s *Server) rotateSigningKey(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	force, err := forceOf(r)
	if err != nil {
		return err
	}
	keys, err := s.Signer.Rotate(r.Context(), param(r, "id"), force)
	if err != nil {
		return err
	}
	return replySigningKeys(w, keys)
}

func (s *Server) withdrawSigningKey(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	force, err := forceOf(r)
	if err != nil {
		return err
	}
	return replyGone(w, s.Signer.Withdraw(r.Context(), param(r, "id"), param(r, "kid"), force))
}

// rotateAllSigningKeys answers with the public keys of the caller's own consumer.
func (s *Server) rotateAllSigningKeys(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	force, err := forceOf(r)
	if err != nil {
		return err
	}
	if err := s.Signer.RotateAll(r.Context(), force); err != nil {
		return err
	}
	keys, err := s.Signer.Keys(r.Context(), c.Consumer.ID)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, certificate.KeySet(keys))
}

// forceOf reads the query of a route whose only parameter is force.
func forceOf(r *http.Request) (bool, error) {
	q := queryOf(r)
	force := q.flag("force")
	return force, q.check()
}

func replySigningKeys(w http.ResponseWriter, keys []certificate.Key) error {
	shown := make([]signingKeyJSON, len(keys))
	for i, k := range keys {
		shown[i] = signingKeyJSON{
			ID:        k.ID,
			State:     k.State,
			CanSign:   k.ListedUntil == nil,
			Shared:    k.Shared,
			CreatedAt: k.CreatedAt,
			RetiredAt: k.RetiredAt,
		}
	}
	return reply(w, http.StatusOK, shown)
}
