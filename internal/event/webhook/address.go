package webhook

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

var errPrivate = errors.New("the address is not public, and WEBHOOK_ALLOW does not list it")

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// special are ranges that netip takes for global. The last two carry IPv4
	// addresses, which could be private ones.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"),
		netip.MustParsePrefix("2002::/16"),
	}
)

// reach is the private networks that webhooks may reach, besides the internet.
type reach []netip.Prefix

func (r reach) allows(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	has := func(p netip.Prefix) bool { return p.Contains(addr) }
	public := addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || has(globalIPv6)) && !slices.ContainsFunc(special, has)
	return public || slices.ContainsFunc(r, has)
}

// control judges the address that is about to be dialled, so it does not matter
// what a name resolved to earlier.
func (r reach) control(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !r.allows(to.Addr()) {
		return errPrivate
	}
	return nil
}
