package httpapi

import (
	"net/http"
)

// public adapts a route that a licensee's software calls. Such a route needs no token, so its rate
// limit goes by the client's address. It uses no cookie either, so any web page may call it.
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

// AdmitLicensee counts a request against the rate limit of its address. It returns a copy of r in
// which a licensee of the given consumer is the actor.
func (s *Server) AdmitLicensee(r *http.Request, consumerID string) (*http.Request, error) {
	logConsumer(r, consumerID)
	return actingAs(r, licensee), s.addressQuota(r).Err()
}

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
