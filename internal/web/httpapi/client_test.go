package httpapi

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheClientIsTheLastAddressThatIsNoProxy(t *testing.T) {
	t.Parallel()
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	for lines, want := range map[string]string{
		"203.0.113.1":                         "203.0.113.1",
		"203.0.113.1:5000":                    "203.0.113.1",
		"192.0.2.9, 203.0.113.1:1,10.0.0.2:2": "203.0.113.1",
		"192.0.2.9\n203.0.113.1\n10.0.0.2":    "203.0.113.1",
		"[::ffff:203.0.113.1]:5000":           "203.0.113.1",
		"2001:db8::1":                         "2001:db8::1",
		"[2001:db8::1]":                       "2001:db8::1",
		"[2001:db8::1]:5000":                  "2001:db8::1",
		"2001:db8::1:50000":                   "2001:db8::1",
		"192.0.2.9, unknown":                  "10.0.0.1",
		"10.0.0.2":                            "10.0.0.1",
		"":                                    "10.0.0.1",
	} {
		r := &http.Request{RemoteAddr: "10.0.0.1:4000", Header: http.Header{"X-Forwarded-For": strings.Split(lines, "\n")}}
		assert.Equal(t, want, findClient(r, proxies).String(), lines)
		assert.Equal(t, "10.0.0.1", findClient(r, nil).String(), lines)
	}
}
