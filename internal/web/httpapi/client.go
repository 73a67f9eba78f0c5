package httpapi

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// clientOf returns the client's address as a trusted proxy reported it, or else the address of the
// connection's peer.
func clientOf(r *http.Request) netip.Addr { return exchangeOf(r).client }

// findClient returns the last address in X-Forwarded-For that is not a trusted proxy. A client can
// forge the entries before that address. chi's middleware is not used, because it gives up at an
// address with a port.
func findClient(r *http.Request, proxies []netip.Prefix) netip.Addr {
	trusted := func(addr netip.Addr) bool {
		return slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
	}
	addrPort, _ := netip.ParseAddrPort(r.RemoteAddr)
	peer := addrPort.Addr().Unmap().WithZone("")
	if !trusted(peer) {
		return peer
	}
	chain := strings.Join(r.Header["X-Forwarded-For"], ",")
	for _, hop := range slices.Backward(strings.FieldsFunc(chain, func(c rune) bool { return c == ',' || c == ' ' || c == '\t' })) {
		addr := parseHop(hop)
		if !addr.IsValid() {
			return peer
		}
		if !trusted(addr) {
			return addr
		}
	}
	return peer
}

// parseHop reads an address, with or without a port and brackets.
func parseHop(hop string) netip.Addr {
	addr, err := netip.ParseAddr(strings.Trim(hop, "[]"))
	if port := strings.LastIndexByte(hop, ':'); err != nil && port >= 0 {
		addr, _ = netip.ParseAddr(strings.Trim(hop[:port], "[]"))
	}
	return addr.Unmap().WithZone("")
}
