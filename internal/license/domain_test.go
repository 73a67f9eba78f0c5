package license_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/license"
)

var accepted = map[string]string{
	"example.com":          "example.com",
	"  Example.COM ":       "example.com",
	"https://example.com/": "example.com",
	"example.com/pricing":  "example.com",
	"example.com.":         "example.com",
	"www.example.com":      "www.example.com",
	"localhost:8000":       "localhost",
	"192.0.2.7":            "192.0.2.7",

	"http://shop.example.com:8080/cart?x=1#top": "shop.example.com",
	"HTTPS://Example.com.:443":                  "example.com",
	"//example.com/logo.png":                    "example.com",
	"example.com?next=https://other.example":    "example.com",
	"https://example.com/@someone":              "example.com",
	"https://example.com/map/1,2":               "example.com",
	"\ufeffexample.com\u200b\r\n":               "example.com",
	"\u00a0example.com\t":                       "example.com",

	"bücher.example":        "xn--bcher-kva.example",
	"xn--bcher-kva.example": "xn--bcher-kva.example",
	"BU\u0308CHER.example":  "xn--bcher-kva.example",
	"straße.example":        "xn--strae-oqa.example",
	"ｅｘａｍｐｌｅ。com":           "example.com",

	"example.co.uk":        "example.co.uk",
	"someone.github.io":    "someone.github.io",
	"my_shop.test":         "my_shop.test",
	"r3---cdn.example.com": "r3---cdn.example.com",
	"123.example":          "123.example",

	"http://192.0.2.7:8080/":     "192.0.2.7",
	"::ffff:192.0.2.7":           "192.0.2.7",
	"2001:DB8:0::1":              "2001:db8::1",
	"https://[2001:db8::1]:8443": "2001:db8::1",
}

// refused maps each spelling to the cause that its error must name.
var refused = map[string]string{
	"":                      "is empty",
	" \t":                   "is empty",
	"https://":              "is empty",
	"exa mple.com":          "holds a space",
	"a.example\nb.example":  "holds a space",
	"example..com":          "empty label",
	".example.com":          "empty label",
	"someone@example.com":   "e-mail address",
	"a.example, b.example":  "several domains",
	"a.example;b.example":   "several domains",
	"a.example/, b.example": "several domains",
	"*.example.com":         "already covers its subdomains",
	"co.uk":                 "public suffix",
	"com":                   "public suffix",
	"github.io":             "public suffix",
	"-shop.example":         "hyphen",
	"example.com:http":      "not a domain name",
	"exam\x00ple.com":       "not a domain name",
	"b\xfccher.example":     "not a valid domain name",
	"b%FCcher.example":      "not a valid domain name",
	"0\x83":                 "not a valid domain name",
	"0%83.example":          "not a valid domain name",
	"shop!.example":         "a character",
	"192.0.2.256":           "IP address",
	"192.0.2":               "IP address",

	strings.Repeat("a", 64) + ".example":       "longer than 63",
	strings.Repeat("abcdefg.", 32) + "example": "longer than 253",
	"example.com/" + strings.Repeat("a", 2048): "too long",
}

func TestNormalizeDomainAccepts(t *testing.T) {
	t.Parallel()
	for typed, want := range accepted {
		got, err := license.NormalizeDomain(typed)
		assert.NoError(t, err, "%q", typed)
		assert.Equal(t, want, got, "%q", typed)
	}
}

func TestNormalizeDomainNamesTheMistake(t *testing.T) {
	t.Parallel()
	for typed, cause := range refused {
		_, err := license.NormalizeDomain(typed)
		assert.ErrorContains(t, err, cause, "%q", typed)
	}
}

func TestClaimIsSharedByTheSpellingsOfOneSite(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"example.com", "www.example.com", true},
		{"bücher.example", "https://XN--BCHER-KVA.example/", true},
		{"example.com", "WWW.Example.com.", true},
		{"example.com", "shop.example.com", false},
		{"example.com", "wwwexample.com", false},
		{"made by hand", "also made by hand", false},
	} {
		assert.Equal(t, c.same, license.Claim(c.a) == license.Claim(c.b), "%q and %q", c.a, c.b)
	}
}

// requireSettled checks what must hold for any result of NormalizeDomain.
func requireSettled(t require.TestingT, domain string) {
	require.Regexp(t, `^[a-z0-9_.:-]{1,253}$`, domain)
	again, err := license.NormalizeDomain(domain)
	require.NoError(t, err, domain)
	require.Equal(t, domain, again)
}

func TestNormalizingTwiceChangesNothing(t *testing.T) {
	t.Parallel()
	typed := rapid.StringMatching(
		` ?(https?://|//)?([a-zA-Z0-9_üÖßçяЖ日ｅ]{1,8}[.。]){1,3}(example|COM|co\.uk|рф)\.?(:[0-9]{1,4})?(/[a-z?#=]{0,8})? ?`)
	rapid.Check(t, func(t *rapid.T) {
		domain, err := license.NormalizeDomain(typed.Draw(t, "typed"))
		if err != nil { // a short name can be one by chance, as x0.com is
			require.ErrorContains(t, err, "public suffix")
			return
		}
		requireSettled(t, domain)
	})
}

func FuzzNormalizeDomain(f *testing.F) {
	for _, table := range []map[string]string{accepted, refused} {
		for typed := range table {
			f.Add(typed)
		}
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if domain, err := license.NormalizeDomain(typed); err == nil {
			requireSettled(t, domain)
		}
	})
}
