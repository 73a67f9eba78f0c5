package breaker

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

// These are the intervals at which a replica should call Gossip and Obey.
const (
	GossipEvery = 100 * time.Millisecond
	ObeyEvery   = 500 * time.Millisecond
)

// Coordinator keeps the breakers of all replicas in step. Replicas announce opened breakers through
// Redis, and the announcements are lost while Redis is down. Admins' holds and resets must not be
// lost, so they are stored in Postgres.
type Coordinator struct {
	db     *postgres.DB
	redis  *redisconn.Client
	groups []*Group
	// heard holds the notices that the last Gossip saw for each group, so that each notice is acted
	// on once.
	heard map[*Group]map[string]bool
}

// NewCoordinator returns the coordinator for this replica's groups.
func NewCoordinator(db *postgres.DB, redis *redisconn.Client, groups ...*Group) *Coordinator {
	return &Coordinator{db: db, redis: redis, groups: groups, heard: map[*Group]map[string]bool{}}
}

// Statuses returns the state of every provider's breakers on this replica.
func (c *Coordinator) Statuses() []Status {
	statuses := make([]Status, len(c.groups))
	for i, g := range c.groups {
		statuses[i] = g.Status()
	}
	return statuses
}

func noticesKey(provider string) string { return "kw:breakers:" + provider }

// swapNotices stores the notices in ARGV[2] onward for ARGV[1] milliseconds, and returns all
// notices that have not expired. A notice announces an opened breaker. It is a random id, a space,
// and the account, which is empty for the provider's breaker.
var swapNotices = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for i = 2, #ARGV do redis.call('ZADD', KEYS[1], string.format('%.0f', now + ARGV[1]), ARGV[i]) end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', string.format('%.0f', now))
return redis.call('ZRANGE', KEYS[1], 0, -1)`)

// Gossip tells the other replicas which breakers have opened on this one, and opens the breakers
// that they have announced. It must not be called concurrently.
func (c *Coordinator) Gossip(ctx context.Context) {
	for _, g := range c.groups {
		args := []any{g.settings.OpenFor.Milliseconds()}
		mine := map[string]bool{}
		for _, account := range g.takeOpenings() {
			notice := rand.Text() + " " + account
			args = append(args, notice)
			mine[notice] = true
		}
		notices, err := swapNotices.Run(ctx, c.redis, []string{noticesKey(g.provider)}, args...).StringSlice()
		if err != nil {
			continue
		}
		heard := map[string]bool{}
		for _, notice := range notices {
			heard[notice] = true
			if !mine[notice] && !c.heard[g][notice] {
				_, account, _ := strings.Cut(notice, " ")
				g.follow(account)
			}
		}
		c.heard[g] = heard
	}
}
