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
	// surveyPatience is how long a write waits for a list that began too early for it, before the next one starts.
	surveyPatience = time.Second
	// surveyGap is the least time between an account's lists for queued writes, so that more of them share each.
	surveyGap = 500 * time.Millisecond
	// surveyLife is how long a list serves the creates that were in the queue when it began.
	surveyLife = 10 * time.Second
	// maxSurveyed bounds the sites in the lists that are kept for that long.
	maxSurveyed = 100_000
	// maxCovered bounds the queued creates that one list serves.
	maxCovered = 1000
)

// survey is one reading of an account's list. It serves any write that had its claim
// before the reading began: from then on, nobody else could buy that domain.
type survey struct {
	done chan struct{}
	// The rest is set before done is closed.
	began time.Time
	// domains has each site's production domain by its id, and holders the ids by claim.
	domains map[string]string
	holders map[string][]string
	// covers has the queued creates that held their claims by then.
	covers []string
	err    error
}

// rival returns a site that has op's claim. A site that keeps its domain adds no
// duplicate, even if it has one already.
func (s *survey) rival(op Operation) (license.License, bool) {
	ids := s.holders[op.claim]
	if len(ids) == 0 || slices.Contains(ids, op.LicenseID) {
		return license.License{}, false
	}
	return license.License{ID: ids[0], Domains: []string{s.domains[ids[0]]}}, true
}

// surveys are a replica's, by account.
type surveys struct {
	mu sync.Mutex
	// next has not begun, so any write may join it. last is under way.
	next, last map[string]*survey
	recent     memo.Cache[*survey]
}

func newSurveys() *surveys {
	return &surveys{next: map[string]*survey{}, last: map[string]*survey{}, recent: memo.New[*survey](maxSurveyed)}
}

// survey returns a list that began after op took its claim.
func (j *Journal) survey(ctx context.Context, op Operation, a Account) (*survey, error) {
	all := j.surveys
	recent, _ := all.recent.Get(a.ID)
	if recent != nil && time.Since(recent.began) < surveyLife && !op.wasSent && op.Error == nil && slices.Contains(recent.covers, op.ID) {
		if _, taken := recent.rival(op); !taken { // a holder may have been deleted since
			return recent, nil
		}
	}

	all.mu.Lock()
	s, joined := all.next[a.ID]
	if !joined {
		s = &survey{done: make(chan struct{})}
		all.next[a.ID] = s
		var notBefore time.Time
		if op.Async && recent != nil {
			notBefore = recent.began.Add(surveyGap)
		}
		go j.conduct(trace.ContextWithSpan(context.Background(), trace.SpanFromContext(ctx)), s, all.last[a.ID], a, op.Async, notBefore)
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

func (j *Journal) conduct(ctx context.Context, s, previous *survey, a Account, forQueue bool, notBefore time.Time) {
	defer close(s.done)
	if previous != nil {
		select {
		case <-previous.done:
		case <-time.After(surveyPatience):
		}
	}
	time.Sleep(time.Until(notBefore))
	if forQueue {
		// Without these, the list serves only the writes that wait for it.
		rows, _ := j.db.Query(ctx, `SELECT id FROM operations WHERE account = $1 AND state = 'queued' AND kind = 'create' ORDER BY due_at LIMIT $2`, a.ID, maxCovered)
		s.covers, _ = pgx.CollectRows(rows, pgx.RowTo[string])
	}
	all := j.surveys
	all.mu.Lock()
	delete(all.next, a.ID)
	all.last[a.ID] = s
	all.mu.Unlock()

	s.began, s.domains, s.holders = time.Now(), map[string]string{}, map[string][]string{}
	s.err = a.Search(ctx, func() bool { return true }, func(l license.License) {
		if known, again := s.domains[l.ID]; !again || known != l.ProductionDomain() {
			claim := license.Claim(l.ProductionDomain())
			s.domains[l.ID], s.holders[claim] = l.ProductionDomain(), append(s.holders[claim], l.ID)
		}
	})
	if forQueue && s.err == nil {
		all.recent.Set(a.ID, s, len(s.domains)+len(s.covers)+1)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.last[a.ID] == s {
		delete(all.last, a.ID)
	}
}
