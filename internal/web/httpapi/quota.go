package httpapi

import (
	"net/http"
	"strconv"

	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/consumer"
	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/web/wire"
)

// reportQuota notes a quota for the request log, and sets the rate limit headers. This runs on every
// request, so the three headers share one slice, and skip the name check of Header.Set.
func reportQuota(w http.ResponseWriter, quota ratelimit.Result) {
	values := []string{strconv.Itoa(quota.Limit), strconv.Itoa(quota.Remaining), seconds(quota.Reset)}
	if x, ok := w.(*exchange); ok {
		x.entry.WithinLimit = quota.Allowed
	}
	h := w.Header()
	h["X-Ratelimit-Limit"] = values[0:1:1]
	h["X-Ratelimit-Remaining"] = values[1:2:2]
	h["X-Ratelimit-Reset"] = values[2:3:3]
}

// addressQuota counts a request against the rate limit of its client's address.
func (s *Server) addressQuota(r *http.Request) ratelimit.Result {
	return s.Limiter.Take(r.Context(), "public:"+ratelimit.Client(clientOf(r)), ratelimit.Rule{Limit: s.PublicRate, Period: time.Minute})
}

// vendorQuota counts a request against the rate limit of its token's consumer. A vendor's back end
// validates keys for many users from one address, and would soon reach the limit for an address. The
// token is ignored unless it may read the licenses that the request asks about.
func (s *Server) vendorQuota(r *http.Request) (_ ratelimit.Result, charged bool) {
	token, sent := bearer(r)
	if !sent {
		return ratelimit.Result{}, false
	}
	grant := s.Auth.Recognize(r.Context(), token, clientOf(r))
	if grant == nil || !grant.Token.Abilities.Has(consumer.ReadLicenses) {
		return ratelimit.Result{}, false
	}
	if r.Method == http.MethodPost && consumerInBody(r) != grant.Consumer.ID {
		return ratelimit.Result{}, false
	}
	caller, err := s.Auth.Admit(r.Context(), token, clientOf(r))
	charged = err == nil && caller.Token.Abilities.Has(consumer.ReadLicenses)
	exchangeOf(r).entry.WithToken = charged
	return caller.Quota, charged
}

// consumerInBody returns the consumer that the body names. It ignores errors, because the handler
// reads the body again and reports them.
func consumerInBody(r *http.Request) string {
	raw, _ := readBody(r)
	f, _ := wire.Decode[credentialFields](raw, json.RejectUnknownMembers(false))
	return license.ConsumerID(f.ConsumerID)
}
