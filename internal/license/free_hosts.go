package license

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const maxFreeHosts = 50

var (
	hostPattern = regexp.MustCompile(`^[a-z0-9_*-]+(\.[a-z0-9_*-]+)*$`)
	// withPath matches a host or a URL that goes on after its first slash.
	withPath = regexp.MustCompile(`[^/:]/[^/]`)
)

func checkFreeHosts(typed []string, faults fault.Fields) []string {
	if len(typed) > maxFreeHosts {
		faults.Add("free_hosts", fmt.Sprintf("must have at most %d entries", maxFreeHosts))
		return nil
	}
	patterns := []string{}
	for i, s := range typed {
		pattern, err := freeHostPattern(s)
		if err != nil {
			faults.Add("free_hosts", fmt.Sprintf("entry %d %s", i+1, err))
		} else if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// freeHostPattern normalises a host, an address range, or a pattern with wildcards.
func freeHostPattern(typed string) (string, error) {
	s := strings.ToLower(field.Trim(typed))
	addresses, err := netip.ParsePrefix(s)
	isRange := err == nil
	switch {
	case isRange && addresses.Bits() == 0:
		return "", errors.New("would make every address free")
	case isRange:
		return addresses.Masked().String(), nil
	case withPath.MatchString(s), isAddressPattern(strings.TrimSuffix(s, "/")) && strings.HasSuffix(s, "/"):
		return "", errors.New("must be a host without a path, or an address range such as 192.168.0.0/16")
	case !strings.Contains(s, "*"):
		return Host(typed)
	case len(s) > 253 || !hostPattern.MatchString(s):
		return "", errors.New("must be an ASCII host name in which * stands for any text, such as staging.* or *.test")
	case strings.Trim(s, "*.") == "":
		return "", errors.New("would make every host free")
	}
	return s, nil
}

// isFreeHost reports whether a host needs no seat.
func (p *Plan) isFreeHost(host string) bool {
	if host == "" || len(p.FreeHosts) == 0 {
		return false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return slices.ContainsFunc(p.FreeHosts, func(pattern string) bool { return freesAddress(pattern, address) })
	}
	return slices.ContainsFunc(p.FreeHosts, func(pattern string) bool {
		return freesName(pattern, host) || freesName(pattern, Site(host))
	})
}

// isAddressPattern reports whether a pattern has nothing but digits besides its wildcards, as in 192.168.*.
func isAddressPattern(pattern string) bool { return strings.Trim(pattern, "0123456789.*") == "" }

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text) // A stored pattern has no special character but *.
	return matched
}

func freesAddress(pattern string, address netip.Addr) bool {
	if addresses, err := netip.ParsePrefix(pattern); err == nil {
		return addresses.Contains(address)
	}
	return pattern == address.String() || (address.Is4() && isAddressPattern(pattern) && matches(pattern, address.String()))
}

// freesName matches a host name. A pattern that ends in a wildcard describes subdomains, so its text must
// not match the name that somebody has registered: staging.* frees staging.example.com, and not staging.com.
func freesName(pattern, host string) bool {
	if isAddressPattern(pattern) || !matches(pattern, host) {
		return false
	}
	suffix, icann := publicsuffix.PublicSuffix(host)
	canBeRegistered := icann || strings.Contains(suffix, ".")
	if !strings.HasSuffix(pattern, "*") || !canBeRegistered {
		return true
	}
	registered, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil || registered == Site(host) {
		return false
	}
	// The pattern may spell out both a subdomain and the registered name, as in staging.example.*.
	if pattern == strings.TrimSuffix(host, suffix)+"*" {
		return true
	}
	// No pattern has a #, so only a wildcard can match the registered name that it replaces.
	return matches(pattern, strings.TrimSuffix(host, registered)+"#")
}
