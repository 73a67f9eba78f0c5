package redisconn

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"
)

// State says whether Redis can be used, and if not, why.
type State string

// The states. Keyward carries on without Redis in all but the first.
const (
	Usable   State = "up"
	Down     State = "down"
	Full     State = "full"
	ReadOnly State = "read_only"
	Cluster  State = "cluster"
)

var complaints = map[State]string{
	Down:     "redis is unreachable; carrying on without it",
	Full:     "redis is out of memory; carrying on without it: raise maxmemory, or set maxmemory-policy to allkeys-lru",
	ReadOnly: "redis is read-only; carrying on without it: point REDIS_URL at the primary",
	Cluster:  "redis is a Cluster, which is not supported; carrying on without it: use a single server or Sentinel",
}

// State tries Redis out, unless it is already known to be unusable.
func (c *Client) State(ctx context.Context) State {
	_ = c.tryOut(ctx) // the gate notes a failure
	return c.state.Load().(State)
}

// tryOut writes two keys that a Redis Cluster would put in different slots. Unlike PING, that
// fails on a server that is full, read-only or a Cluster.
func (c *Client) tryOut(ctx context.Context) error {
	return c.MSet(ctx, "kw:probe:a", "", "kw:probe:b", "").Err()
}

// stateAfter returns the state that a command's failure shows.
func stateAfter(err error) State {
	_, moved := redis.IsMovedError(err)
	switch {
	case redis.IsOOMError(err):
		return Full
	case redis.IsReadOnlyError(err):
		return ReadOnly
	case moved, redis.IsClusterDownError(err), redis.HasErrorPrefix(err, "CROSSSLOT"),
		strings.Contains(err.Error(), "not allowed in cluster mode"): // a database number in the URL
		return Cluster
	}
	return Down
}
