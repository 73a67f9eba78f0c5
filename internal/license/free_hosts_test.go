package license

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPatternsFreeOnlyWhatTheySay(t *testing.T) {
	t.Parallel()
	for typed, hosts := range map[string]struct{ free, paid string }{
		"192.168.0.0/16":    {free: "192.168.0.0 192.168.7.9", paid: "192.169.0.1 192.168.example.com"},
		"FD00::/8":          {free: "fd12::1", paid: "fe80::1"},
		"192.168.*":         {free: "192.168.7.9", paid: "192.168.example.com"},
		"staging.*":         {free: "staging.example.com www.staging.example.co.uk staging.test", paid: "staging.com www.staging.com staging.co.uk"},
		"staging*":          {free: "staging2.example.com", paid: "stagingsolutions.com"},
		"*.staging.*":       {free: "shop.staging.example.com", paid: "shop.staging.com"},
		"staging.example.*": {free: "staging.example.com staging.example.co.uk", paid: "example.com"},
		"*.test":            {free: "shop.test", paid: "test.com"},
		"http://localhost/": {free: "localhost", paid: "localhost.com"},
	} {
		pattern, err := freeHostPattern(typed)
		require.NoError(t, err, typed)
		plan := Plan{FreeHosts: []string{pattern}}
		for host := range strings.FieldsSeq(hosts.free) {
			assert.True(t, plan.isFreeHost(host), "%s frees %s", typed, host)
		}
		for host := range strings.FieldsSeq(hosts.paid) {
			assert.False(t, plan.isFreeHost(host), "%s does not free %s", typed, host)
		}
	}
	for _, typed := range []string{"0.0.0.0/0", "192.168.0.0/33", "example.com/staging"} {
		_, err := freeHostPattern(typed)
		assert.Error(t, err, typed)
	}
}
