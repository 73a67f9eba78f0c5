package breaker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Cause says why a call did not go well. Most causes open no breaker. The values are stored in
// Postgres, so they must not change.
type Cause string

// The causes.
const (
	// Failing means that the provider did not answer, or answered with a server error or a
	// malformed body.
	Failing Cause = "failing"
	Slow    Cause = "slow"
	// Waiting means that a call is slow and has not ended yet. How it ends is noted as well.
	Waiting Cause = "waiting"
	// Rejected means that the provider refused the account's token.
	Rejected Cause = "rejected"
	// Throttled means that the provider's rate limit refused the call.
	Throttled Cause = "throttled"
	// Limited means that Keyward's own rate limit refused the call.
	Limited Cause = "limited"
	// Crowded means that the bulkhead was full.
	Crowded Cause = "crowded"
)

const (
	// Lately is how long a trouble is still shown after its last call.
	Lately = 3 * time.Minute
	// troubleRetention is how long a trouble is stored. A rejected token does not fix itself, so it
	// is shown for this long unless a call succeeds.
	troubleRetention = 24 * time.Hour
	// maxNoted is the most entries that a group's notes hold between two reports.
	maxNoted = 10_000
)

// Trouble sums up the calls of one account that went wrong for one cause. The count starts again
// after a gap of Lately without such a call.
type Trouble struct {
	Account string
	Cause   Cause
	// Detail is the last call's error.
	Detail      string
	Calls       int64
	First, Last time.Time
	// Ended is set if a call has gone well since Last.
	Ended bool
}

type troubleKey struct {
	account string
	cause   Cause
}

// notes holds the outcomes of calls since the last Report.
type notes struct {
	troubles map[troubleKey]Trouble
	// lastSuccess holds the time of each account's last call that went well.
	lastSuccess map[string]time.Time
}

func newNotes() notes {
	return notes{troubles: map[troubleKey]Trouble{}, lastSuccess: map[string]time.Time{}}
}

// Note records how a call went. An empty cause means that the call went well.
func (g *Group) Note(account string, cause Cause, detail string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.notes.troubles)+len(g.notes.lastSuccess) >= maxNoted {
		return
	}
	now := time.Now()
	if cause == "" {
		g.notes.lastSuccess[account] = now
		return
	}
	key := troubleKey{account: account, cause: cause}
	t := g.notes.troubles[key]
	g.notes.troubles[key] = Trouble{Account: account, Cause: cause, Detail: detail, Calls: t.Calls + 1, First: cmp.Or(t.First, now), Last: now}
}

func (g *Group) takeNotes() notes {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := g.notes
	g.notes = newNotes()
	return n
}

// reportTroubles stores a group's notes in Postgres, and marks a trouble as ended if a later call
// went well. If a write fails the notes are dropped, because a trouble that continues will be noted
// again.
func (c *Coordinator) reportTroubles(ctx context.Context, g *Group) error {
	n := g.takeNotes()
	if len(n.troubles) > 0 {
		if err := c.addTroubles(ctx, n.troubles); err != nil {
			return err
		}
	}
	if len(n.lastSuccess) == 0 {
		return nil
	}
	var accounts []string
	var times []time.Time
	for account, at := range n.lastSuccess {
		accounts = append(accounts, account)
		times = append(times, at)
	}
	_, err := c.db.Exec(ctx, `
		UPDATE troubles SET ended = true WHERE (account, cause) IN (
			SELECT account, cause FROM troubles JOIN unnest($1::text[], $2::timestamptz[]) well (account, at) USING (account)
			WHERE NOT ended AND last_at < at ORDER BY 1, 2 FOR UPDATE OF troubles)`, accounts, times)
	return err
}

func (c *Coordinator) addTroubles(ctx context.Context, troubles map[troubleKey]Trouble) error {
	var batch pgx.Batch
	// All replicas lock the rows in the same order, so they cannot deadlock.
	for _, t := range slices.SortedFunc(maps.Values(troubles), func(a, b Trouble) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Cause, b.Cause))
	}) {
		batch.Queue(`
			INSERT INTO troubles AS t VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (account, cause) DO UPDATE SET detail = CASE WHEN t.last_at > $6 THEN t.detail ELSE $3 END,
				last_at = greatest(t.last_at, $6), ended = t.ended AND t.last_at > $6,
				calls = CASE WHEN t.last_at > $7 THEN t.calls + $4 ELSE $4 END,
				first_at = CASE WHEN t.last_at > $7 THEN least(t.first_at, $5) ELSE $5 END`,
			t.Account, string(t.Cause), t.Detail, t.Calls, t.First, t.Last, t.First.Add(-Lately))
	}
	batch.Queue(`DELETE FROM troubles WHERE (account, cause) IN (
		SELECT account, cause FROM troubles WHERE last_at < $1 FOR UPDATE SKIP LOCKED)`, time.Now().Add(-troubleRetention))
	return pgx.BeginFunc(ctx, c.db, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() })
}

// Troubles returns the recent troubles of all replicas, newest first. Older ones are included while
// they explain a breaker that is still open.
//
// A trouble is left out if a newer one describes the account better: a Failing one if the provider
// has since answered with a refusal or slowly, and a Waiting one once a call has ended.
func (c *Coordinator) Troubles(ctx context.Context) ([]Trouble, error) {
	rows, _ := c.db.Query(ctx, `
		SELECT account, cause, detail, calls, first_at, last_at, ended FROM troubles t,
			LATERAL (SELECT ARRAY(SELECT cause FROM troubles WHERE account = t.account AND last_at > t.last_at) AS newer) since
		WHERE (last_at > $1 OR last_at > $2 AND (cause = 'rejected' AND NOT ended OR cause IN ('failing', 'slow') AND account = ANY($3)
				OR cause = 'failing' AND NOT ended AND split_part(account, ':', 1) = ANY($3)))
			AND CASE cause
				WHEN 'failing' THEN ended OR NOT newer && '{rejected,throttled,slow}'
				WHEN 'waiting' THEN NOT ended AND NOT newer && '{rejected,throttled,slow,failing}'
				ELSE true END
		ORDER BY last_at DESC`,
		time.Now().Add(-Lately), time.Now().Add(-troubleRetention), c.tripped())
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Trouble])
}

// tripped returns the providers and the accounts whose breakers are open or half-open.
func (c *Coordinator) tripped() (names []string) {
	for _, status := range c.Statuses() {
		if status.State == Open || status.State == HalfOpen {
			names = append(names, status.Provider)
		}
		for _, a := range status.Accounts {
			if a.State != Held {
				names = append(names, a.Account)
			}
		}
	}
	return names
}
