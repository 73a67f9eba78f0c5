package httpapi

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// clientOf returns the address that a trusted proxy named, or else the peer's.
func clientOf(r *http.Request) netip.Addr { return exchangeOf(r).client }

// findClient reads X-Forwarded-For from its end, for as long as trusted proxies
// wrote it. chi's middleware would give up at an address with a port.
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
		switch addr := parseHop(hop); {
		case !addr.IsValid():
			return peer
		case !trusted(addr):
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
