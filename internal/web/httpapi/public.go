package httpapi

import (
	"net/http"
)

// allowAnyPage lets any web page call a route. That is safe for a route that uses no cookie.
func allowAnyPage(w http.ResponseWriter) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Expose-Headers", "*")
}

// public adapts a route that takes neither a token nor a license key. Its rate limit goes by the
// client's address.
func (s *Server) public(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		allowAnyPage(w)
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

// withKey adapts a route that a licensee's software calls with its key. The use case applies the
// rate limit, once it knows whether the key is good.
func (s *Server) withKey(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		allowAnyPage(w)
		if quota, ok := s.vendorQuota(r); ok {
			reportQuota(w, quota)
			if err := quota.Err(); err != nil {
				return err
			}
			return h(w, r)
		}
		r, limiter := s.limitByKey(r)
		err := h(w, r)
		if limiter.hasKey {
			return err
		}
		// The request failed before its key was looked up, so only its address can be charged.
		quota := s.addressQuota(r)
		reportQuota(w, quota)
		if !quota.Allowed {
			return quota.Err()
		}
		return err
	})
}

// AdmitLicensee returns a copy of r under the limits for keys, in which a licensee of the given consumer
// is the actor.
func (s *Server) AdmitLicensee(r *http.Request, consumerID string) *http.Request {
	logConsumer(r, consumerID)
	r, _ = s.limitByKey(r)
	return actingAs(r, licensee)
}

// AdmitStranger charges a request that has neither token nor key to its address, and reports whether that is
// within its limit.
func (s *Server) AdmitStranger(r *http.Request) bool { return s.addressQuota(r).Allowed }

// preflight answers a CORS preflight request. It has no rate limit, because a browser would hide the
// 429 from the page.
func preflight(w http.ResponseWriter, _ *http.Request) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Access-Control-Allow-Methods", "POST")
	h.Set("Access-Control-Allow-Headers", "Content-Type, *")
	h.Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
}
