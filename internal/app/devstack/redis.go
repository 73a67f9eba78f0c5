package devstack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrNoRedisServer reports that there is no redis-server on PATH.
var ErrNoRedisServer = errors.New("redis-server is not installed")

// Redis is a private server that keeps nothing across restarts.
type Redis struct {
	program string // empty for the in-process stand-in
	dir     string
	args    []string
	addr    string
	stop    func() error // nil while stopped
}

// StartRedis starts redis-server on a free port, with its log in dir. The args
// go last on its command line, and must not redirect or quieten that log.
func StartRedis(ctx context.Context, dir string, args ...string) (*Redis, error) {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		return nil, fmt.Errorf("%w: run `sudo apt-get install redis-server` or `brew install redis`", ErrNoRedisServer)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return startRedis(ctx, &Redis{program: program, dir: dir, args: args})
}

// StartAnyRedis is [StartRedis], except that it falls back to an in-process
// imitation, which is good enough for a first look but not for tests.
func StartAnyRedis(ctx context.Context, dir string) (*Redis, error) {
	r, err := StartRedis(ctx, dir)
	if errors.Is(err, ErrNoRedisServer) {
		return startRedis(ctx, &Redis{})
	}
	return r, err
}

func startRedis(ctx context.Context, r *Redis) (*Redis, error) {
	if err := startOnFreeAddr(ctx, &r.addr, r.Start); err != nil {
		return nil, err
	}
	return r, nil
}

// Addr returns the server's host:port.
func (r *Redis) Addr() string { return r.addr }

// URL returns the server's redis:// URL.
func (r *Redis) URL() string { return "redis://" + r.addr }

// InProcess reports whether [StartAnyRedis] fell back to the imitation.
func (r *Redis) InProcess() bool { return r.program == "" }

// Start brings a stopped server back, empty, on the same port.
func (r *Redis) Start(ctx context.Context) (err error) {
	switch {
	case r.stop != nil:
		return nil
	case r.InProcess():
		r.stop, err = startMiniredis(r.addr)
	default:
		r.stop, err = r.startServer(ctx)
	}
	if err != nil {
		return fmt.Errorf("start Redis: %w", err)
	}
	return nil
}

func (r *Redis) startServer(ctx context.Context) (stop func() error, err error) {
	host, port, err := net.SplitHostPort(r.addr)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(r.program, "--bind", host, "--port", port, "--save", "", "--appendonly", "no")
	cmd.Args = append(cmd.Args, r.args...)
	cmd.Dir = r.dir
	logPath := filepath.Join(r.dir, "redis.log")
	proc, err := serve(ctx, cmd, logPath, "Ready to accept connections")
	if err != nil {
		return nil, err
	}
	return proc.stop, nil
}

// Stop drops all clients and all data. Stopping twice is harmless.
func (r *Redis) Stop() error {
	if r.stop == nil {
		return nil
	}
	defer func() { r.stop = nil }()
	return r.stop()
}
