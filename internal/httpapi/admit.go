package httpapi

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"keyward/internal/auth"
	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/ratelimit"
)

// with adapts a handler that needs a token with any one of the abilities.
func (s *Server) with(h func(http.ResponseWriter, *http.Request, auth.Caller) error, abilities ...consumer.Ability) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		caller, err := s.authenticate(r)
		if err != nil {
			return err
		}
		exchangeOf(r).entry.ConsumerID = caller.Consumer.ID
		if err := enforce(w, caller.Quota); err != nil {
			return err
		}
		if len(abilities) > 0 && !slices.ContainsFunc(abilities, caller.Token.Abilities.Has) {
			return fault.New(fault.Forbidden, "this token lacks the ability %s", abilities[0])
		}
		return h(w, r, caller)
	})
}

func (s *Server) authenticate(r *http.Request) (auth.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = field.Trim(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return auth.Caller{}, fault.New(fault.Unauthenticated, "send a token in the header Authorization: Bearer <token>")
	}
	return s.Auth.Admit(r.Context(), consumer.HashOf(token), clientOf(r))
}

// enforce reports a rate limit in the headers, and refuses a request past it.
func enforce(w http.ResponseWriter, quota ratelimit.Result) error {
	h := w.Header()
	h.Set("X-Ratelimit-Limit", strconv.Itoa(quota.Limit))
	h.Set("X-Ratelimit-Remaining", strconv.Itoa(quota.Remaining))
	h.Set("X-Ratelimit-Reset", seconds(quota.Reset))
	if !quota.Allowed {
		return fault.New(fault.RateLimited, "the limit of %d requests a minute is used up", quota.Limit).After(quota.Wait)
	}
	return nil
}
