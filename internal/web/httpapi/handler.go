package httpapi

import (
	"net/http"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
)

// handler answers a request whose token has been authenticated and authorized.
type handler func(http.ResponseWriter, *http.Request, auth.Caller) error

// with adapts a handler that takes no query parameters. The caller needs a token with at least one of
// the abilities.
func (s *Server) with(h handler, abilities ...consumer.Ability) http.HandlerFunc {
	return s.withQuery(func(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
		if err := refuseQuery(r); err != nil {
			return err
		}
		return h(w, r, c)
	}, abilities...)
}

// withQuery checks the token as with does, but leaves the handler to read and check the query.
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
		if r.Method == http.MethodGet || r.Method == http.MethodDelete {
			return withoutBody(h)(w, r, caller)
		}
		return h(w, r, caller)
	})
}

// withoutBody refuses a body before it calls h. Every GET and DELETE gets this check by itself.
func withoutBody(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
		if err := refuseBody(r); err != nil {
			return err
		}
		return h(w, r, c)
	}
}

// open adapts a handler that needs no token. An error from the handler becomes a problem document.
func (s *Server) open(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			s.fail(w, r, err)
		}
	}
}

// withoutQuery refuses any query parameter before it calls h.
func withoutQuery(h func(http.ResponseWriter, *http.Request) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := refuseQuery(r); err != nil {
			return err
		}
		return h(w, r)
	}
}
