package webhook

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The errors are made up. Nothing is dialled or looked up.
func TestAnOwnWebhooksFailureSaysNothingOfTheOperatorsNetwork(t *testing.T) {
	t.Parallel()
	own := endpoint{own: true}
	replica := &net.TCPAddr{IP: net.IPv4(10, 0, 0, 7), Port: 4321}
	private := &net.OpError{Op: "dial", Addr: replica, Err: errPrivate}
	unknown := &net.OpError{Op: "dial", Err: &net.DNSError{Name: "db.internal", Server: "10.0.0.2:53", IsNotFound: true}}
	reset := &net.OpError{Op: "read", Source: replica, Err: syscall.ECONNRESET}
	refused := &net.OpError{Op: "dial", Source: replica, Err: syscall.ECONNREFUSED}

	assert.Equal(t, explain(private, own), explain(unknown, own))
	for _, err := range []error{private, unknown, reset, refused} {
		assert.NotContains(t, explain(err, own).Error(), "10.0.0.")
	}
	assert.Contains(t, explain(unknown, endpoint{}).Error(), "10.0.0.2", "an admin is told everything")
}
