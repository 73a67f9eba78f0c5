package breaker

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"keyward/internal/platform/redisconn"
)

// How often Gossip and Obey should run.
const (
	GossipEvery = 100 * time.Millisecond
	ObeyEvery   = 500 * time.Millisecond
)

// Board keeps the panels of all replicas in step. Openings go through Redis,
// and are simply missed without it; an admin's orders are kept in Postgres.
type Board struct {
	db     *pgxpool.Pool
	redis  *redisconn.Client
	panels []*Panel
	// heard holds each panel's notices at the last Gossip.
	heard map[*Panel]map[string]bool
}

// NewBoard returns the board for this replica's panels.
func NewBoard(db *pgxpool.Pool, redis *redisconn.Client, panels ...*Panel) *Board {
	return &Board{db: db, redis: redis, panels: panels, heard: map[*Panel]map[string]bool{}}
}

// Statuses returns the state of every provider's breakers on this replica.
func (b *Board) Statuses() []Status {
	statuses := make([]Status, len(b.panels))
	for i, p := range b.panels {
		statuses[i] = p.Status()
	}
	return statuses
}

func noticesKey(provider string) string { return "kw:breakers:" + provider }

// swapNotices posts notices that last for ARGV[1] milliseconds, and returns all
// that have not run out.
var swapNotices = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for i = 2, #ARGV do redis.call('ZADD', KEYS[1], string.format('%.0f', now + ARGV[1]), ARGV[i]) end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', string.format('%.0f', now))
return redis.call('ZRANGE', KEYS[1], 0, -1)`)

// Gossip tells the other replicas which breakers have opened here, and opens
// those that have opened there. Only one may run at a time.
func (b *Board) Gossip(ctx context.Context) {
	for _, p := range b.panels {
		args := []any{p.settings.OpenFor.Milliseconds()}
		mine := map[string]bool{}
		for _, account := range p.news() {
			notice := rand.Text() + " " + account
			args, mine[notice] = append(args, notice), true
		}
		notices, err := swapNotices.Run(ctx, b.redis, []string{noticesKey(p.provider)}, args...).StringSlice()
		if err != nil {
			continue
		}
		heard := map[string]bool{}
		for _, notice := range notices {
			if heard[notice] = true; !mine[notice] && !b.heard[p][notice] {
				_, account, _ := strings.Cut(notice, " ")
				p.follow(account)
			}
		}
		b.heard[p] = heard
	}
}
