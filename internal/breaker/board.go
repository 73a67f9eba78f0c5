package breaker

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/redisconn"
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

// Obey carries out the holds and resets that admins have ordered.
func (b *Board) Obey(ctx context.Context) error {
	var (
		provider string
		held     bool
		resets   int64
	)
	rows, _ := b.db.Query(ctx, `SELECT provider, held, resets FROM breakers`)
	_, err := pgx.ForEachRow(rows, []any{&provider, &held, &resets}, func() error {
		if p, err := b.panel(provider); err == nil {
			p.obey(held, resets)
		}
		return nil
	})
	return err
}

func (b *Board) panel(provider string) (*Panel, error) {
	for _, p := range b.panels {
		if p.provider == provider {
			return p, nil
		}
	}
	return nil, fault.New(fault.NotFound, "no outside provider has that name")
}

// Hold stops all calls to a provider, on every replica, until Reset.
func (b *Board) Hold(ctx context.Context, provider string) (Status, error) {
	return b.order(ctx, provider, true)
}

// Reset ends a hold and closes the provider's and its accounts' breakers, on
// every replica.
func (b *Board) Reset(ctx context.Context, provider string) (Status, error) {
	return b.order(ctx, provider, false)
}

// order returns once every replica has had time to obey.
func (b *Board) order(ctx context.Context, provider string, hold bool) (Status, error) {
	p, err := b.panel(provider)
	if err != nil {
		return Status{}, err
	}
	var resets int64
	e := event.Event{Type: event.BreakerReset, SubjectID: provider, Details: event.Details{Provider: provider}}
	if hold {
		e.Type = event.BreakerHeld
	}
	err = pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
		INSERT INTO breakers AS b (provider, held, resets) VALUES ($1, $2, (NOT $2)::int)
		ON CONFLICT (provider) DO UPDATE SET held = $2, resets = b.resets + excluded.resets
		RETURNING resets`, provider, hold).Scan(&resets)
		if err != nil {
			return err
		}
		return event.Record(ctx, tx, e)
	})
	if err != nil {
		return Status{}, err
	}
	if !hold {
		b.redis.Del(ctx, noticesKey(provider))
	}
	p.obey(hold, resets)
	select {
	case <-time.After(ObeyEvery * 6 / 5):
	case <-ctx.Done():
	}
	return p.Status(), nil
}
