// Package redisconn is the connection to Redis, which holds only what may
// vanish at any moment. Once a command fails, the rest fail at once until a
// probe gets through, so a silent server costs one timeout and not one for
// each request.
package redisconn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// ProbeEvery is how often Probe should run.
const ProbeEvery = 250 * time.Millisecond

// ErrDown is the error of every command while Redis is considered unusable.
var ErrDown = errors.New("redis is unreachable")

// quiet stops go-redis from writing plain text among the JSON logs.
var quiet = sync.OnceFunc(logging.Disable)

// Client is a Redis client that fails fast.
type Client struct {
	*redis.Client
	log *slog.Logger
	// timeout bounds a command, its dial and resend included.
	timeout time.Duration
	state   atomic.Value // a State
	// needsNewEpoch is set once a key was left outdated, until Probe has started a new epoch.
	needsNewEpoch atomic.Bool
	// relay is nil in a process that has no other way to the replicas.
	relay Relay
	// server is the run id of the server that was last connected to.
	server atomic.Pointer[string]
}

// Open returns a client whether or not Redis is reachable. With sentinel, the
// URL names the sentinels and has a master_name parameter.
func Open(rawURL string, sentinel bool, timeout time.Duration, log *slog.Logger) (*Client, error) {
	quiet()
	c := &Client{log: log, timeout: timeout}
	c.state.Store(Usable)
	connect := c.single
	if sentinel {
		connect = c.failover
	}
	client, err := connect(rawURL)
	if err != nil {
		if _, ok := errors.AsType[*url.Error](err); ok {
			err = errors.New("is not a URL") // url.Error would repeat the password
		}
		return nil, fmt.Errorf("REDIS_URL: %w", err)
	}
	c.Client = client
	c.AddHook(gate{c})
	return c, nil
}

func (c *Client) single(rawURL string) (*redis.Client, error) {
	o, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled = true
	o.OnConnect = c.noticeNewServer
	o.DialTimeout = c.timeout
	o.DialerRetries = 1
	o.MaxRetries = 1
	return redis.NewClient(o), nil
}

// Up reports whether commands are being sent.
func (c *Client) Up() bool { return c.state.Load() == Usable }

// Probe ends an outage if Redis can be used again. Markers may have missed writes during the
// outage, so Probe first starts a new epoch.
func (c *Client) Probe(ctx context.Context) {
	if needsNewEpoch := c.needsNewEpoch.Swap(false); c.Up() && !needsNewEpoch {
		return
	}
	ctx, cancel := context.WithTimeout(ungated(ctx), c.timeout)
	defer cancel()
	err := c.tryOut(ctx)
	if err == nil {
		err = newEpoch(ctx, c)
	}
	if err != nil {
		c.failed(err)
	} else if c.state.Swap(Usable) != Usable {
		c.log.Info("redis is back")
	}
}

func (c *Client) failed(err error) {
	if state := stateAfter(err); c.state.Swap(state) != state {
		c.log.Warn(complaints[state], "error", err)
	}
}
