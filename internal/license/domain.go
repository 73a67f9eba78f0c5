package license

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"keyward/internal/field"
)

// maxDomainInput is long enough for a pasted URL.
const maxDomainInput = 2048

// hostnames maps names as a browser's address bar does. Like a browser, it
// allows underscores and hyphens in a label's third and fourth positions.
var hostnames = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// NormalizeDomain turns a domain or URL, as people type or paste it, into the
// lower-case ASCII host name that a license stores.
func NormalizeDomain(s string) (string, error) {
	host, err := Host(s)
	if err != nil {
		return "", err
	}
	// The public suffix list treats any unknown single label, such as localhost, as a suffix. Such a label may
	// be licensed, so only the suffixes that are really on the list are refused.
	suffix, icann := publicsuffix.PublicSuffix(host)
	if _, err := netip.ParseAddr(host); err != nil && suffix == host && (icann || strings.Contains(host, ".")) && !isHostingName(host) {
		return "", errors.New("is a public suffix, which would cover other people's sites")
	}
	return host, nil
}

// Host normalises a name as NormalizeDomain does, but accepts a public suffix. It is for names that are
// only compared, and never licensed.
func Host(s string) (string, error) {
	s = field.Trim(s)
	if len(s) > maxDomainInput {
		return "", errors.New("is too long")
	}
	if addr, err := netip.ParseAddr(s); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	authority, err := authorityOf(s)
	if err != nil {
		return "", err
	}
	u, err := url.Parse("//" + authority)
	if err != nil {
		return "", errors.New("is not a domain name or a URL")
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	// ToASCII does not refuse invalid UTF-8. It encodes it into a name that it would refuse later, so check
	// here.
	host, err := hostnames.ToASCII(u.Hostname())
	if err != nil || !utf8.ValidString(u.Hostname()) {
		return "", errors.New("is not a valid domain name")
	}
	host = strings.TrimSuffix(host, ".")
	if err := checkLabels(host); err != nil {
		return "", err
	}
	return host, nil
}

// authorityOf drops a URL's scheme and path, and names the common mistakes.
func authorityOf(s string) (string, error) {
	rest := strings.TrimPrefix(s, "//")
	if scheme, after, ok := strings.Cut(s, "://"); ok && !strings.ContainsAny(scheme, "./?#, ") {
		rest = after
	}
	authority := rest
	path := ""
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		authority = rest[:i]
		path = rest[i:]
	}
	switch {
	case authority == "":
		return "", errors.New("is empty")
	case strings.ContainsAny(authority, ",;"), strings.Contains(path, ", "), strings.Contains(path, ",http"):
		return "", errors.New("holds several domains; send them as a list in domains")
	case strings.ContainsFunc(s, unicode.IsSpace):
		return "", errors.New("holds a space")
	case strings.Contains(authority, "@"):
		return "", errors.New("looks like an e-mail address; send only its domain")
	case strings.Contains(authority, "*"):
		return "", errors.New("holds a wildcard; a domain already covers its subdomains")
	}
	return authority, nil
}

func checkLabels(host string) error {
	if len(host) > 253 {
		return errors.New("is longer than 253 characters")
	}
	var last string
	for label := range strings.SplitSeq(host, ".") {
		switch {
		case label == "":
			return errors.New("has an empty label")
		case len(label) > 63:
			return errors.New("has a label longer than 63 characters")
		case label[0] == '-' || label[len(label)-1] == '-':
			return errors.New("has a label that starts or ends with a hyphen")
		case strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
			return errors.New("holds a character that no domain name has")
		}
		last = label
	}
	if _, err := netip.ParseAddr(host); err != nil && strings.Trim(last, "0123456789") == "" {
		return errors.New("is not a valid IP address")
	}
	return nil
}

// Comparable returns the form in which a provider's domain is compared. A site that was made by hand at
// the provider may have a domain that Keyward would refuse. Such a domain is returned unchanged.
func Comparable(domain string) string {
	if host, err := Host(domain); err == nil {
		return host
	}
	return domain
}

// Claim returns the Site of a production domain as a provider spells it. Two domains
// with the same claim are one site, which must not be bought twice.
func Claim(domain string) string { return Site(Comparable(domain)) }

// wwwPrefix does not make a host a different site.
const wwwPrefix = "www."

// Site returns the name that a host shares with its www. form.
func Site(host string) string { return strings.TrimPrefix(host, wwwPrefix) }

// HostsOf returns the two hosts that stand for a site.
func HostsOf(site string) []string { return []string{site, wwwPrefix + site} }

// isHostingName reports whether host is a public suffix only because a hosting company has listed every name
// at its level, as Amazon has with *.compute-1.amazonaws.com. Such a name is usually one customer's machine, so
// it can be licensed. It may also be a region with many customers below it, so it covers no subdomains.
func isHostingName(host string) bool {
	suffix, icann := publicsuffix.PublicSuffix(host)
	_, parent, hasParent := strings.Cut(host, ".")
	if icann || suffix != host || !hasParent {
		return false
	}
	sibling := "any-other-name." + parent
	suffix, _ = publicsuffix.PublicSuffix(sibling)
	return suffix == sibling
}
