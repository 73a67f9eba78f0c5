package httpapi

import (
	"net/http"
	"net/netip"

	"github.com/go-chi/chi/v5/middleware"
)

// findClient believes X-Forwarded-For only from trusted proxies.
func (s *Server) findClient() func(http.Handler) http.Handler {
	if len(s.TrustedProxies) == 0 {
		return func(next http.Handler) http.Handler { return next }
	}
	return middleware.ClientIPFromXFF(each(s.TrustedProxies, netip.Prefix.String)...)
}

// clientOf returns the address that a trusted proxy named, or else the peer's.
func clientOf(r *http.Request) netip.Addr {
	if addr := middleware.GetClientIPAddr(r.Context()); addr.IsValid() {
		return addr
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr()
}
