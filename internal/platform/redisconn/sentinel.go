package redisconn

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/redis/go-redis/v9"
)

func (c *Client) failover(rawURL string) (*redis.Client, error) {
	o, err := redis.ParseFailoverURL(rawURL)
	switch {
	case err != nil:
		return nil, err
	case o.MasterName == "":
		return nil, errors.New("needs a master_name parameter when REDIS_MODE is sentinel")
	case o.RouteByLatency, o.RouteRandomly:
		return nil, errors.New("cannot have route_by_latency or route_randomly: every command must go to the primary")
	}
	if o.TLSConfig != nil {
		o.Dialer = tlsDialer{o.TLSConfig}.dial
	}
	o.ContextTimeoutEnabled = true
	o.OnConnect = c.noticeNewServer
	o.DialTimeout = c.timeout
	o.DialerRetries = 1
	o.MaxRetries = 1
	return redis.NewFailoverClient(o), nil
}

// tlsDialer checks each server's certificate against that server's own name.
// Sentinels often know Redis by its IP address alone, so one certificate that
// all servers share is accepted too, if it names the URL's host.
type tlsDialer struct{ shared *tls.Config }

func (d tlsDialer) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	own := d.shared.Clone()
	own.ServerName = "" // taken from addr
	conn, err := (&tls.Dialer{Config: own}).DialContext(ctx, network, addr)
	if _, misnamed := errors.AsType[x509.HostnameError](err); !misnamed {
		return conn, err
	}
	if conn, again := (&tls.Dialer{Config: d.shared}).DialContext(ctx, network, addr); again == nil {
		return conn, nil
	}
	return nil, err
}
