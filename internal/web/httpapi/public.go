package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/platform/ratelimit"
)

// public adapts a route for shipped software. It has no token, so it is limited
// by address; it has no cookie either, so any web page may call it.
func (s *Server) public(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	rule := ratelimit.Rule{Limit: s.PublicRate, Period: time.Minute}
	return s.open(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Expose-Headers", "*")
		quota := s.Limiter.Take(r.Context(), "public:"+ratelimit.Client(clientOf(r)), rule)
		reportQuota(w, quota)
		if err := quota.Err(); err != nil {
			return err
		}
		return h(w, r)
	})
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
