package webhook

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The check is only asked here. Nothing is dialled.
func TestOnlyPublicAndListedAddressesPass(t *testing.T) {
	t.Parallel()
	check := func(l allowlist, host string) error { return l.checkDial("tcp", net.JoinHostPort(host, "443"), nil) }
	for host := range strings.FieldsSeq(`127.0.0.1 127.8.8.8 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1
		100.64.0.1 0.0.0.0 0.1.2.3 192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
		::1 :: fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1
		64:ff9b::a00:1 2002:a00:1::1 2001::1 not-an-address`) {
		assert.ErrorIs(t, check(nil, host), errPrivate, host)
	}
	for host := range strings.FieldsSeq(`203.0.113.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.1`) {
		assert.NoError(t, check(nil, host), host)
	}

	listed := allowlist{netip.MustParsePrefix("10.1.0.0/16")}
	assert.NoError(t, check(listed, "10.1.2.3"))
	assert.NoError(t, check(listed, "::ffff:10.1.2.3"))
	assert.ErrorIs(t, check(listed, "10.2.0.1"), errPrivate)
}
