package httpapi

import (
	"context"
	"net/http"

	"keyward/internal/consumer/auth"
	"keyward/internal/provider/breaker"
)

type breakerJSON struct {
	Provider string               `json:"provider"`
	State    breaker.State        `json:"state"`
	Accounts []accountBreakerJSON `json:"accounts"`
}

type accountBreakerJSON struct {
	Account     string        `json:"account"`
	State       breaker.State `json:"state"`
	ConsumerIDs []string      `json:"consumer_ids"`
}

// breakersJSON converts the statuses, and looks up the consumers of all their accounts in one
// statement. Operators need the breakers' states most during an outage, so if Postgres is down the
// consumers are left out and the rest is still shown.
func (s *Server) breakersJSON(ctx context.Context, statuses ...breaker.Status) []breakerJSON {
	var accounts []string
	for _, status := range statuses {
		accounts = append(accounts, each(status.Accounts, func(a breaker.AccountStatus) string { return a.Account })...)
	}
	consumerIDs := map[string][]string{}
	if len(accounts) > 0 {
		consumers, _ := s.Consumers.OnAccounts(ctx, accounts)
		for _, c := range consumers {
			consumerIDs[c.Account.ID] = append(consumerIDs[c.Account.ID], c.ID)
		}
	}
	return each(statuses, func(status breaker.Status) breakerJSON {
		accounts := each(status.Accounts, func(a breaker.AccountStatus) accountBreakerJSON {
			return accountBreakerJSON{Account: a.Account, State: a.State, ConsumerIDs: consumerIDs[a.Account]}
		})
		return breakerJSON{Provider: status.Provider, State: status.State, Accounts: accounts}
	})
}

func (s *Server) listBreakers(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	return reply(w, http.StatusOK, s.breakersJSON(r.Context(), s.Breakers.Statuses()...))
}

func (s *Server) holdBreaker(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	status, err := s.Breakers.Hold(r.Context(), param(r, "provider"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, s.breakersJSON(r.Context(), status)[0])
}

func (s *Server) resetBreaker(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	status, err := s.Breakers.Reset(r.Context(), param(r, "provider"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, s.breakersJSON(r.Context(), status)[0])
}
