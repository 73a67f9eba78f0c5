package httpapi

import (
	"net/http"
	"strconv"
	"strings"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/ratelimit"
)

// handler answers the holder of a token.
type handler func(http.ResponseWriter, *http.Request, auth.Caller) error

// with adapts a handler that needs a token with any one of the abilities.
func (s *Server) with(h handler, abilities ...consumer.Ability) http.HandlerFunc {
	return s.withQuery(func(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
		if err := refuseQuery(r); err != nil {
			return err
		}
		return h(w, r, c)
	}, abilities...)
}

// withQuery is with, for a handler that reads and checks the query itself.
func (s *Server) withQuery(h handler, abilities ...consumer.Ability) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		token, ok := bearer(r)
		if !ok {
			return fault.New(fault.Unauthenticated, "send a token in the header Authorization: Bearer <token>")
		}
		caller, r, err := s.Identify(r, token)
		if err != nil {
			return err
		}
		reportQuota(w, caller.Quota)
		if err := caller.Authorize(abilities...); err != nil {
			return err
		}
		return h(w, r, caller)
	})
}

func bearer(r *http.Request) (_ consumer.Hash, sent bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = field.Unwrap(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return consumer.Hash{}, false
	}
	return consumer.HashOf(token), true
}

// Identify admits the holder of a token, and returns r with it as the actor.
func (s *Server) Identify(r *http.Request, token consumer.Hash) (auth.Caller, *http.Request, error) {
	caller, err := s.Auth.Admit(r.Context(), token, clientOf(r))
	if err != nil {
		return caller, r, err
	}
	exchangeOf(r).entry.ConsumerID = caller.Consumer.ID
	r = r.WithContext(postgres.ForTenant(r.Context(), caller.Consumer.ID))
	return caller, actingAs(r, event.Actor{
		Type: event.ByToken, ConsumerID: caller.Consumer.ID, ConsumerName: caller.Consumer.Name, TokenID: caller.Token.ID, TokenName: caller.Token.Name,
	}), nil
}

// actingAs puts the changes that a request makes down to an actor.
func actingAs(r *http.Request, a event.Actor) *http.Request {
	if r.Method == http.MethodGet {
		return r
	}
	a.RequestID = exchangeOf(r).entry.ID.String()
	return r.WithContext(event.WithActor(r.Context(), a))
}

// reportQuota puts a rate limit in the headers.
func reportQuota(w http.ResponseWriter, quota ratelimit.Result) {
	h, values := w.Header(), []string{strconv.Itoa(quota.Limit), strconv.Itoa(quota.Remaining), seconds(quota.Reset)}
	h["X-Ratelimit-Limit"], h["X-Ratelimit-Remaining"], h["X-Ratelimit-Reset"] = values[:1:1], values[1:2:2], values[2:]
}
