package tags

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"keyward/internal/platform/memo"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

const (
	// maxBytes bounds the tags that a replica keeps, and maxMetadata one consumer's metadata among them.
	maxBytes, maxMetadata = 32 << 20, 8 << 20
	// unwatchedLife is how long a copy is used while Redis cannot announce changes.
	unwatchedLife = time.Second
)

// MarkerKey is the Redis key of the marker that every change of a consumer's tags replaces.
func MarkerKey(consumerID string) string { return "kw:tags:" + consumerID }

// Store serves tags.
type Store struct {
	db    *postgres.DB
	redis *redisconn.Client
	// life bounds how long a change stays unseen if its writer died before announcing it.
	life    time.Duration
	sets    memo.Cache[*Set]
	loading singleflight.Group
	// changes counts this replica's own announcements, so that no reader joins a load from before one.
	changes atomic.Int64
}

// NewStore returns a store that keeps a copy for at most life.
func NewStore(db *postgres.DB, redis *redisconn.Client, life time.Duration) *Store {
	return &Store{db: db, redis: redis, life: life, sets: memo.New[*Set](maxBytes)}
}

// Invalidate outdates a consumer's tags on every replica.
func (s *Store) Invalidate(ctx context.Context, consumerID string) {
	s.changes.Add(1)
	// Replace has other ways to the replicas if Redis fails.
	_ = s.redis.Replace(ctx, MarkerKey(consumerID))
}

// Read returns all of a consumer's tags. They are stale if a change may be missing.
func (s *Store) Read(ctx context.Context, consumerID string) (set *Set, stale bool, err error) {
	marker, _ := s.redis.MarkerAtArrival(ctx, MarkerKey(consumerID))
	life, watched := s.life, marker != ""
	if !watched {
		life, marker = unwatchedLife, strconv.FormatInt(s.changes.Load(), 10)
	}
	held, ok := s.sets.Get(consumerID)
	if ok && held.marker == marker && time.Since(held.loadedAt) < life {
		return held, !watched, nil
	}
	loaded, err, _ := s.loading.Do(consumerID+marker, func() (any, error) { return s.load(context.WithoutCancel(ctx), consumerID, marker) })
	switch {
	case err == nil:
		set = loaded.(*Set)
		return set, !watched || set.marker != marker, nil
	case ok:
		return held, held.marker != marker, nil
	}
	return nil, false, err
}

func (s *Store) load(ctx context.Context, consumerID, marker string) (*Set, error) {
	set, err := postgres.Read(ctx, s.db.Pool, func(ctx context.Context, db postgres.Querier) (*Set, error) {
		set := &Set{db: s.db, consumerID: consumerID, marker: marker, loadedAt: time.Now()}
		if s.db.IsStandby(db) {
			set.marker = ""
		}
		rows, _ := db.Query(ctx, `
			SELECT license_id, reference, email, CASE WHEN sum(octet_length(metadata)) OVER (ORDER BY license_id) <= $2 THEN nullif(metadata, '') END,
				octet_length(metadata), concat(reference_at, email_at, metadata_at)
			FROM tags WHERE consumer_id = $1 ORDER BY license_id`, consumerID, maxMetadata)
		return set, set.fill(rows)
	})
	if err == nil {
		s.sets.Set(consumerID, set, set.bytes)
	}
	return set, err
}
