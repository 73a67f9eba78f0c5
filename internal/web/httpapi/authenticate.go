package httpapi

import (
	"net/http"
	"strings"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
)

// bearer returns the hash of the token in the Authorization header.
func bearer(r *http.Request) (_ consumer.Hash, sent bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = field.Unwrap(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return consumer.Hash{}, false
	}
	return consumer.HashOf(token), true
}

// Identify authenticates a token and counts the request against its rate limit. It returns a copy of r
// in which the token is the actor.
func (s *Server) Identify(r *http.Request, token consumer.Hash) (auth.Caller, *http.Request, error) {
	caller, err := s.Auth.Admit(r.Context(), token, clientOf(r))
	if err != nil {
		return caller, r, err
	}
	entry := &exchangeOf(r).entry
	entry.ConsumerID = caller.Consumer.ID
	entry.WithToken = true
	entry.WithinLimit = caller.Quota.Allowed
	r = r.WithContext(postgres.ForTenant(r.Context(), caller.Consumer.ID))
	return caller, actingAs(r, event.Actor{
		Type:         event.ByToken,
		ConsumerID:   caller.Consumer.ID,
		ConsumerName: caller.Consumer.Name,
		TokenID:      caller.Token.ID,
		TokenName:    caller.Token.Name,
	}), nil
}
