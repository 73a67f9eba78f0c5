package config

import (
	"fmt"
	"net/netip"
	"strings"
	"unicode"
)

// Networks is a list of CIDRs. A bare address stands for itself.
type Networks []netip.Prefix

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Networks) UnmarshalText(text []byte) error {
	for s := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		prefix, err := netip.ParsePrefix(s)
		if addr, bad := netip.ParseAddr(s); bad == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is not a CIDR, such as 10.0.0.0/8", s)
		}
		*n = append(*n, prefix.Masked())
	}
	return nil
}
