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
	// reservedRanges are not public, although netip reports them as global. The last
	// two embed IPv4 addresses, which could be private.
	reservedRanges = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"),
		netip.MustParsePrefix("2002::/16"),
	}
)

// Allow is the private networks that webhooks may reach, besides the internet.
type Allow struct {
	// Admins is for the webhooks that an admin added, and Own for those that a consumer added itself.
	Admins, Own []netip.Prefix
}

// allowlist is one of Allow's lists.
type allowlist []netip.Prefix

func (l allowlist) allows(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return isPublic(addr) || inAny(l, addr)
}

func isPublic(addr netip.Addr) bool {
	if addr.Is6() && !globalIPv6.Contains(addr) {
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !inAny(reservedRanges, addr)
}

func inAny(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// checkDial is a net.Dialer's Control function. It checks the address that is about
// to be dialled, so a DNS record that changes cannot get around the check.
func (l allowlist) checkDial(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err != nil || !l.allows(to.Addr()) {
		return errPrivate
	}
	return nil
}
