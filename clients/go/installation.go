package keyward

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}

const uuidPattern = `[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`

var uuid = regexp.MustCompile(`^(` + uuidPattern + `|\{` + uuidPattern + `\})$`)

// foldFingerprint normalizes a fingerprint. Tools print UUIDs in either case and with or without
// braces, so a UUID is lower-cased and loses its braces.
func foldFingerprint(s string) string {
	if s = trim(s); uuid.MatchString(s) {
		return strings.ToLower(strings.Trim(s, "{}"))
	}
	return s
}

var hostnames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// hostOf returns the lower-case ASCII host of a domain or a URL, or "" if it has none.
func hostOf(domain string) string {
	domain = trim(domain)
	if addr, err := netip.ParseAddr(domain); err == nil {
		return addr.String()
	}
	if !strings.Contains(domain, "//") {
		domain = "//" + domain
	}
	u, err := url.Parse(domain)
	if err != nil {
		return ""
	}
	host, err := hostnames.ToASCII(u.Hostname())
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(host, ".")
}
