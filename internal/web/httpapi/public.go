package httpapi

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/consumer"
	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/web/wire"
)

// public adapts a route for shipped software. It has no token, so it is limited
// by address; it has no cookie either, so any web page may call it.
func (s *Server) public(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Expose-Headers", "*")
		quota, ok := s.vendorQuota(r)
		if !ok {
			quota = s.addressQuota(r)
		}
		reportQuota(w, quota)
		if err := quota.Err(); err != nil {
			return err
		}
		return h(w, r)
	})
}

func (s *Server) addressQuota(r *http.Request) ratelimit.Result {
	return s.Limiter.Take(r.Context(), "public:"+ratelimit.Client(clientOf(r)), ratelimit.Rule{Limit: s.PublicRate, Period: time.Minute})
}

// AdmitLicensee charges a request's address, and returns r with a licensee of that consumer as the actor.
func (s *Server) AdmitLicensee(r *http.Request, consumerID string) (*http.Request, error) {
	logAsFor(r, consumerID)
	return actingAs(r, licensee), s.addressQuota(r).Err()
}

// vendorQuota charges a vendor's back end, which asks for many users from one
// address, to its consumer. Any token but one that may read those licenses is ignored.
func (s *Server) vendorQuota(r *http.Request) (_ ratelimit.Result, charged bool) {
	token, sent := bearer(r)
	if !sent {
		return ratelimit.Result{}, false
	}
	grant := s.Auth.Recognize(r.Context(), token, clientOf(r))
	if grant == nil || !grant.Token.Abilities.Has(consumer.ReadLicenses) || (r.Method == http.MethodPost && consumerAsked(r) != grant.Consumer.ID) {
		return ratelimit.Result{}, false
	}
	caller, err := s.Auth.Admit(r.Context(), token, clientOf(r))
	return caller.Quota, err == nil && caller.Token.Abilities.Has(consumer.ReadLicenses)
}

// consumerAsked leaves the body, or its fault, for the handler to find.
func consumerAsked(r *http.Request) string {
	raw, _ := readBody(r)
	f, _ := wire.Decode[credentialFields](raw, json.RejectUnknownMembers(false))
	return license.ConsumerID(f.ConsumerID)
}

// preflight is not limited: a browser would hide its 429 from the page.
func preflight(w http.ResponseWriter, _ *http.Request) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Access-Control-Allow-Methods", "POST")
	h.Set("Access-Control-Allow-Headers", "Content-Type, *")
	h.Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
}

func withoutQuery(h func(http.ResponseWriter, *http.Request) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := refuseQuery(r); err != nil {
			return err
		}
		return h(w, r)
	}
}
