package redisconn

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
)

// A marker tells replicas whether their copy of something still holds. A reader
// notes the marker before it loads, and trusts its copy while the marker stays
// the same. A writer replaces the marker after it commits. Markers are random
// because a counter would repeat after a flush.
//
// Every marker starts with the epoch, so that a new epoch replaces them all.

// EpochKey is where scripts that read markers find the epoch.
const EpochKey = "kw:epoch"

// markerLife lets the markers of idle accounts expire. An expired marker only costs one reload.
const markerLife = 7 * 24 * time.Hour

var readMarker = redis.NewScript(`
redis.call('SET', KEYS[2], ARGV[1], 'NX', 'PX', ARGV[2])
return (redis.call('GET', KEYS[1]) or '') .. redis.call('GET', KEYS[2])`)

// Marker returns the marker under key, making one if there is none.
func (c *Client) Marker(ctx context.Context, key string) (string, error) {
	return readMarker.Run(ctx, c, []string{EpochKey, key}, rand.Text(), markerLife.Milliseconds()).Text()
}

// Replace replaces markers. If it fails, the markers are left outdated.
func (c *Client) Replace(ctx context.Context, keys ...string) error {
	_, err := c.Pipelined(ctx, func(p redis.Pipeliner) error {
		for _, key := range keys {
			p.Set(ctx, key, rand.Text(), markerLife)
		}
		return nil
	})
	if err != nil {
		c.LeftOutdated(ctx, keys...)
	}
	return err
}

// Relay hands keys to the replicas that can reach Redis, which delete them.
type Relay func(ctx context.Context, keys []string) error

// SetRelay must be called before any command.
func (c *Client) SetRelay(relay Relay) { c.relay = relay }

// LeftOutdated reports keys that this replica failed to replace or delete. Other
// replicas may still reach Redis and trust those keys, so the relay asks them to
// delete the keys. When Redis returns, this replica also starts a new epoch, which outdates
// every marker.
func (c *Client) LeftOutdated(ctx context.Context, keys ...string) {
	c.needsNewEpoch.Store(true)
	if c.relay == nil {
		return
	}
	if err := c.relay(context.WithoutCancel(ctx), keys); err != nil {
		c.log.Warn("a change could be announced neither through Redis nor through Postgres", "error", err)
	}
}

// ReplaceAll replaces every marker, now or as soon as Redis returns.
func (c *Client) ReplaceAll(ctx context.Context) {
	c.needsNewEpoch.Store(true)
	c.Probe(ctx)
}

func newEpoch(ctx context.Context, c redis.StringCmdable) error {
	return c.Set(ctx, EpochKey, rand.Text(), 0).Err()
}

// noticeNewServer starts a new epoch before the first command to a promoted
// replica or a restarted server, either of which may hold outdated markers.
func (c *Client) noticeNewServer(ctx context.Context, conn *redis.Conn) error {
	info := conn.InfoMap(ctx, "server")
	id := info.Item("Server", "run_id")
	if id == "" || info.Item("Server", "redis_mode") == "sentinel" || info.Item("Server", "server_mode") == "sentinel" {
		return nil
	}
	if last := c.server.Load(); last != nil && *last != id {
		if err := newEpoch(ctx, conn); err != nil {
			return err
		}
	}
	c.server.Store(&id)
	return nil
}
