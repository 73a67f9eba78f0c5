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
	// maxBytes is the most memory that a replica uses for tags.
	maxBytes = 32 << 20
	// maxMetadata is the most metadata of one consumer that is kept in memory. The rest is read
	// from Postgres for each page that needs it.
	maxMetadata = 8 << 20
	// ttlWithoutRedis is how long a cached set is used while Redis is down, when changes on other
	// replicas cannot be noticed.
	ttlWithoutRedis = time.Second
)

// MarkerKey returns the Redis key of a consumer's marker. The marker is a random value that is
// replaced whenever the consumer's tags change, which tells replicas to reload them.
func MarkerKey(consumerID string) string { return "kw:tags:" + consumerID }

// Store reads tags through an in-memory cache, and writes them to Postgres.
type Store struct {
	db    *postgres.DB
	redis *redisconn.Client
	// ttl is the longest that a cached set is used. It limits how long a change stays unseen if its
	// writer crashed before replacing the marker.
	ttl     time.Duration
	sets    memo.Cache[*Set]
	loading singleflight.Group
	// changes counts the invalidations on this replica. It serves as the marker while Redis is
	// down, so that a read never shares a load that began before a write on this replica.
	changes atomic.Int64
}

// NewStore returns a store that caches each consumer's tags for at most ttl.
func NewStore(db *postgres.DB, redis *redisconn.Client, ttl time.Duration) *Store {
	return &Store{db: db, redis: redis, ttl: ttl, sets: memo.New[*Set](maxBytes)}
}

// Invalidate makes every replica reload a consumer's tags.
func (s *Store) Invalidate(ctx context.Context, consumerID string) {
	s.changes.Add(1)
	// The error needs no handling here. If Redis fails, Replace asks the other replicas to delete
	// the marker.
	_ = s.redis.Replace(ctx, MarkerKey(consumerID))
}

// Read returns all of a consumer's tags. stale is true if they may lack a recent change.
func (s *Store) Read(ctx context.Context, consumerID string) (set *Set, stale bool, err error) {
	marker, _ := s.redis.MarkerAtArrival(ctx, MarkerKey(consumerID))
	ttl := s.ttl
	redisUp := marker != ""
	if !redisUp {
		ttl = ttlWithoutRedis
		marker = strconv.FormatInt(s.changes.Load(), 10)
	}
	cached, ok := s.sets.Get(consumerID)
	if ok && cached.marker == marker && time.Since(cached.loadedAt) < ttl {
		return cached, !redisUp, nil
	}
	loaded, err, _ := s.loading.Do(consumerID+marker, func() (any, error) { return s.load(context.WithoutCancel(ctx), consumerID, marker) })
	switch {
	case err == nil:
		set = loaded.(*Set)
		return set, !redisUp || set.marker != marker, nil
	case ok:
		return cached, cached.marker != marker, nil
	}
	return nil, false, err
}

func (s *Store) load(ctx context.Context, consumerID, marker string) (*Set, error) {
	set, err := postgres.Read(ctx, s.db.Pool, func(ctx context.Context, db postgres.Querier) (*Set, error) {
		set := &Set{db: s.db, consumerID: consumerID, marker: marker, loadedAt: time.Now()}
		if s.db.IsStandby(db) {
			// A standby may lag behind, so what it returns must not pass as current.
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
