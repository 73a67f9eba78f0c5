package devstack

import (
	"context"
	"errors"
	"fmt"
	"net"
)

var errAddrInUse = errors.New("address in use")

// FreeAddr returns a loopback host:port that nothing was listening on a moment
// ago. It is not reserved.
func FreeAddr() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	return l.Addr().String(), l.Close()
}

// startOnFreeAddr sets *addr to a free address and calls start. It picks again
// if another process took the port in between.
func startOnFreeAddr(ctx context.Context, addr *string, start func(context.Context) error) (err error) {
	for range 3 {
		var free string
		free, err = FreeAddr()
		if err != nil {
			return err
		}
		*addr = free
		err = start(ctx)
		if !errors.Is(err, errAddrInUse) {
			break
		}
	}
	return err
}
