package operation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
)

// recountAfter is the pause before an account is counted again.
const recountAfter = 200 * time.Millisecond

// errRecount means that writes overlapped the count, and that they decide whether the cap is reached.
var errRecount = errors.New("the count is not exact enough")

// headcount is the provider's own count of an account's licenses. It stands in for a listing if a
// create claims nothing.
type headcount struct {
	licenses int
	// began is when the provider was asked, by the journal's clock.
	began time.Time
}

// Count asks the provider how many licenses the account has.
func (a Account) Count(ctx context.Context) (int, error) {
	if counting, ok := a.Driver.(license.CountingDriver); ok {
		return counting.Count(ctx)
	}
	ids := map[string]bool{}
	err := a.Search(ctx, func() bool { return true }, func(l license.License) { ids[l.ID] = true })
	return len(ids), err
}

// count returns a headcount. Concurrent creates share one, since the journal has what came after it.
func (j *Journal) count(ctx context.Context, a Account) (headcount, error) {
	defer stopwatch.Add(ctx, time.Now())
	counted := j.counting.DoChan(a.ID, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), j.settings.Budget.Call())
		defer cancel()
		began := NewHistory(j.db).Now(ctx)
		licenses, err := a.Count(ctx)
		return headcount{licenses: licenses, began: began}, err
	})
	select {
	case got := <-counted:
		return got.Val.(headcount), got.Err
	case <-ctx.Done():
		return headcount{}, errAbandoned
	}
}

// takenByCount returns the most licenses that can count against the cap. A count does not say
// which licenses it includes, so a write that overlapped it leaves a doubt. If that doubt matters,
// takenByCount fails with errRecount.
//
// A create whose outcome will not be known soon is taken to have bought a license that the count
// lacks, as is one that is ahead of op in the queue.
func (j *Journal) takenByCount(ctx context.Context, tx pgx.Tx, op Operation, p *capacity) (int, error) {
	var created, deleted, open, underWay int
	err := tx.QueryRow(ctx, `
		SELECT * FROM (
			SELECT count(*) FILTER (WHERE kind = 'create'), count(*) FILTER (WHERE kind = 'delete') FROM operations
			WHERE account = ANY(`+sameAccount+`) AND state = 'succeeded' AND finished_at >= $5
		) finished, (
			SELECT count(*), count(*) FILTER (WHERE (state = 'sent' AND due_at > now() + $6::interval)
				OR (state = 'unknown' AND due_at BETWEEN now() - interval '2 seconds' AND clock_timestamp()))
			FROM operations WHERE `+createsAhead+`
		) unresolved`,
		op.account, op.ConsumerID, op.ID, op.CreatedAt, p.headcount.began, j.dueAfter(Sent)-j.settings.Budget.Call()).
		Scan(&created, &deleted, &open, &underWay)
	if err != nil {
		return 0, err
	}
	most := p.headcount.licenses + created + open
	least := most - created - deleted - underWay
	if least < most && least < p.limit && most+1 >= p.limit {
		return 0, errRecount
	}
	if least >= p.limit {
		return least, nil
	}
	return most, nil
}
