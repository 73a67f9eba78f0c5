package main

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"keyward/internal/app/config"
)

// listeners are opened before anything else, so that a busy port fails early.
type listeners struct{ api, ops net.Listener }

func listen(cfg config.Config) (listeners, error) {
	api, apiErr := listenOn("HTTP_ADDR", cfg.HTTPAddr)
	ops, opsErr := listenOn("OPS_ADDR", cfg.OpsAddr)
	sockets := listeners{api: api, ops: ops}
	if err := errors.Join(apiErr, opsErr); err != nil {
		sockets.close()
		return listeners{}, err
	}
	return sockets, nil
}

func listenOn(setting, addr string) (net.Listener, error) {
	l, err := net.Listen("tcp", addr)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use: stop what listens there, or set %s to another address (port 0 picks a free one)", addr, setting)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return l, nil
}

// close closes both listeners. Calling it after a server has closed them is harmless.
func (sockets listeners) close() {
	for _, l := range []net.Listener{sockets.api, sockets.ops} {
		if l != nil {
			_ = l.Close()
		}
	}
}

// localURL returns the URL at which this machine reaches a listening address.
func localURL(addr string) string {
	host, port, _ := net.SplitHostPort(addr) // config.Load has validated the address.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
