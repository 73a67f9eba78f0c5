package operation

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/otel/trace"

	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
	"keyward/internal/platform/memo"
)

const (
	// listingWait is how long a new listing waits for the one under way to end, before it starts
	// anyway.
	listingWait = time.Second
	// listingGap is the least time between two of an account's listings for queued writes. The gap
	// lets more writes share each listing.
	listingGap = 500 * time.Millisecond
	// listingLife is how long a listing is used for the creates that were queued when it began.
	listingLife = 10 * time.Second
	// maxListed bounds the licenses in all listings that a replica keeps.
	maxListed = 100_000
	// maxCovered bounds the queued creates that one list serves.
	maxCovered = 1000
)

// listing is one reading of an account's list, made to check that a claim is free. Several writes
// can share it. It is good for any write that took its claim before the reading began, because
// from then on no other write could buy a license with that claim.
type listing struct {
	done chan struct{}
	// The rest is set before done is closed.
	began time.Time
	// licenses has each license by its id, and holders the ids by claim.
	licenses map[string]license.License
	holders  map[string][]string
	// covers has the ids of the creates that were queued, with their claims, when the reading
	// began.
	covers []string
	err    error
}

// otherHolder returns another license that has op's claim. If op's own license has that
// claim already, op makes no new duplicate, so there is no conflict.
func (s *listing) otherHolder(op Operation) (license.License, bool) {
	ids := s.holders[op.claim]
	if len(ids) == 0 || slices.Contains(ids, op.LicenseID) {
		return license.License{}, false
	}
	return s.licenses[ids[0]], true
}

// listings holds a replica's listings, by account.
type listings struct {
	mu sync.Mutex
	// next holds the listings that have not begun, which any write may join. last holds the
	// listings that are under way.
	next, last map[string]*listing
	recent     memo.Cache[*listing]
}

func newListings() *listings {
	return &listings{next: map[string]*listing{}, last: map[string]*listing{}, recent: memo.New[*listing](maxListed)}
}

// listAfterClaim returns a listing that began after op took its claim.
func (j *Journal) listAfterClaim(ctx context.Context, op Operation, a Account) (*listing, error) {
	all := j.listings
	recent, _ := all.recent.Get(a.ID)
	if recent != nil && time.Since(recent.began) < listingLife && !op.wasSent && op.Error == nil && slices.Contains(recent.covers, op.ID) {
		// If the claim looks taken, ask again: its license may have been deleted since.
		if _, taken := recent.otherHolder(op); !taken {
			return recent, nil
		}
	}

	all.mu.Lock()
	s, joined := all.next[a.ID]
	if !joined {
		s = &listing{done: make(chan struct{})}
		all.next[a.ID] = s
		var notBefore time.Time
		if op.Async && recent != nil {
			notBefore = recent.began.Add(listingGap)
		}
		go j.fetchListing(trace.ContextWithSpan(context.Background(), trace.SpanFromContext(ctx)), s, all.last[a.ID], a, op.Async, notBefore)
	}
	all.mu.Unlock()

	defer stopwatch.Add(ctx, time.Now())
	select {
	case <-s.done:
		return s, s.err
	case <-ctx.Done():
		return nil, errAbandoned
	}
}

// fetchListing waits for its time, reads the provider's list into s, and closes s.done.
func (j *Journal) fetchListing(ctx context.Context, s, previous *listing, a Account, forQueue bool, notBefore time.Time) {
	defer close(s.done)
	if previous != nil {
		select {
		case <-previous.done:
		case <-time.After(listingWait):
		}
	}
	time.Sleep(time.Until(notBefore))
	if forQueue {
		// If this query fails, the listing still serves the writes that are waiting for it.
		rows, _ := j.db.Query(ctx, `SELECT id FROM operations WHERE account = $1 AND state = 'queued' AND kind = 'create' ORDER BY due_at LIMIT $2`, a.ID, maxCovered)
		s.covers, _ = pgx.CollectRows(rows, pgx.RowTo[string])
	}
	all := j.listings
	all.mu.Lock()
	delete(all.next, a.ID)
	all.last[a.ID] = s
	all.mu.Unlock()

	s.began = time.Now()
	s.licenses = map[string]license.License{}
	s.holders = map[string][]string{}
	var listed []license.License
	s.err = a.Search(ctx, func() bool { return true }, func(l license.License) {
		claim := a.ClaimOf(l)
		if known, again := s.licenses[l.ID]; !again || a.ClaimOf(known) != claim {
			s.licenses[l.ID] = l
			s.holders[claim] = append(s.holders[claim], l.ID)
			listed = append(listed, license.License{ID: l.ID, CreatedAt: l.CreatedAt})
		}
	})
	if s.err == nil {
		s.err = NewHistory(j.db).Listed(ctx, a.ID, slices.Values(listed))
	}
	if forQueue && s.err == nil {
		all.recent.Set(a.ID, s, len(s.licenses)+len(s.covers)+1)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.last[a.ID] == s {
		delete(all.last, a.ID)
	}
}
