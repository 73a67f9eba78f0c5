// Package rig runs the keyward binary as real processes, on a private Postgres
// and Redis and against the simulator, for drills and benchmarks:
//
//	r, err := rig.Start(ctx, "./keyward", dir, "CACHE_TTL=1s")
//	defer r.Close()
//	shop, err := r.AddConsumer(ctx, "shop")
//	answer, err := shop.On(r.Replicas[0]).Create(ctx, rig.Order{Domain: "example.com"})
//
// Clients may be used from any goroutine. Starting and stopping things is for
// one goroutine at a time.
package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/redis/go-redis/v9"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/secret"
)

// Rig is one deployment.
type Rig struct {
	database
	Redis    *devstack.Redis
	Provider *Provider
	Replicas []*Replica
	// Admin may manage consumers.
	Admin Consumer

	binary   string
	dir      string
	settings []string
	http     *http.Client
}

// Start returns a migrated deployment of one replica, with its data and logs in
// dir. Settings are given as NAME=value. Nothing is taken from the environment,
// which may name real servers.
func Start(ctx context.Context, binary, dir string, settings ...string) (*Rig, error) {
	return StartWith(ctx, Direct, binary, dir, settings...)
}

// StartWith is Start for any layout.
func StartWith(ctx context.Context, layout Layout, binary, dir string, settings ...string) (*Rig, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	r := &Rig{Provider: StartProvider(), binary: binary, dir: dir, http: NewHTTPClient()}
	if err := r.start(ctx, layout, settings); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Rig) start(ctx context.Context, layout Layout, settings []string) error {
	databaseURL, err := r.open(ctx, layout, r.dir)
	if err != nil {
		return err
	}
	redisServer, err := devstack.StartRedis(ctx, r.dir)
	if err != nil {
		return err
	}
	r.Redis = redisServer
	r.settings = slices.Concat([]string{
		"DATABASE_URL=" + databaseURL,
		"REDIS_URL=" + r.Redis.URL(),
		"STATAMIC_URL=" + r.Provider.URL(),
		"KEYGEN_URL=" + r.Provider.KeygenURL(),
		"ENCRYPTION_KEYS=" + secret.GenerateKey(),
		"HTTP_ADDR=127.0.0.1:0",
		"OPS_ADDR=127.0.0.1:0",
		"SHUTDOWN_DELAY=0s",
	}, settings)
	if layout == Backed {
		r.settings = append(r.settings, "DATABASE_STANDBY_URL="+r.standby.URL("postgres"))
	}
	if _, err := r.run(ctx, "migrate", "up"); err != nil {
		return err
	}
	if _, err := r.AddReplica(ctx); err != nil {
		return err
	}
	return r.addAdmin(ctx)
}

// run runs a keyward command to its end, and returns what it printed.
func (r *Rig) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, r.binary, args...)
	cmd.Env = r.settings
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("keyward %s: %w: %s", args[0], err, exit.Stderr)
	}
	return out, err
}

// FlushRedis empties Redis, and leaves its connections open.
func (r *Rig) FlushRedis(ctx context.Context) error {
	client := redis.NewClient(&redis.Options{Addr: r.Redis.Addr()})
	defer client.Close()
	return client.FlushAll(ctx).Err()
}

// Close stops everything, and leaves the directory as it is.
func (r *Rig) Close() error {
	var failures []error
	for _, replica := range r.Replicas {
		failures = append(failures, replica.Kill())
	}
	r.http.CloseIdleConnections()
	r.Provider.Close()
	if r.Redis != nil {
		failures = append(failures, r.Redis.Stop())
	}
	return errors.Join(append(failures, r.close())...)
}
