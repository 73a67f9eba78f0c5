package breaker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Cause is why a call did not go well. Most causes open no breaker. The values are a stored format.
type Cause string

// The causes.
const (
	// Failing is no answer, or a wrong one.
	Failing Cause = "failing"
	Slow    Cause = "slow"
	// Rejected is the provider's refusal of the account's token.
	Rejected Cause = "rejected"
	// Throttled is the provider's rate limit, and Limited is Keyward's.
	Throttled Cause = "throttled"
	Limited   Cause = "limited"
	// Crowded is a full bulkhead.
	Crowded Cause = "crowded"
)

const (
	// Lately is how long a trouble is of interest after its last call.
	Lately = 3 * time.Minute
	// troubleKept is that time for a rejected token, which does not mend by itself.
	troubleKept = 24 * time.Hour
	// maxNoted bounds the accounts whose calls wait while Postgres is down.
	maxNoted = 10_000
)

// Trouble is the calls of one account that went wrong for one cause, with no pause as long as Lately.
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

// notes is how calls have gone since the last report.
type notes struct {
	troubles map[troubleKey]Trouble
	// well has each account's last call that went well.
	well map[string]time.Time
}

func newNotes() notes { return notes{map[troubleKey]Trouble{}, map[string]time.Time{}} }

// Note records how a call ended, after its retries. It went well if there is no cause.
func (g *Group) Note(account string, cause Cause, detail string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now, key := time.Now(), troubleKey{account, cause}
	switch t := g.notes.troubles[key]; {
	case len(g.notes.troubles)+len(g.notes.well) >= maxNoted:
	case cause == "":
		g.notes.well[account] = now
	default:
		g.notes.troubles[key] = Trouble{Account: account, Cause: cause, Detail: detail, Calls: t.Calls + 1, First: cmp.Or(t.First, now), Last: now}
	}
}

func (g *Group) takeNotes() notes {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := g.notes
	g.notes = newNotes()
	return n
}

// reportTroubles shares a group's notes. Those that Postgres does not take are
// dropped: a trouble that lasts is noted again.
func (c *Coordinator) reportTroubles(ctx context.Context, g *Group) error {
	n := g.takeNotes()
	if len(n.troubles) > 0 {
		if err := c.addTroubles(ctx, n.troubles); err != nil {
			return err
		}
	}
	if len(n.well) == 0 {
		return nil
	}
	var accounts []string
	var times []time.Time
	for account, at := range n.well {
		accounts, times = append(accounts, account), append(times, at)
	}
	_, err := c.db.Exec(ctx, `
		UPDATE troubles SET ended = true WHERE (account, cause) IN (
			SELECT account, cause FROM troubles JOIN unnest($1::text[], $2::timestamptz[]) well (account, at) USING (account)
			WHERE NOT ended AND last_at < at ORDER BY 1, 2 FOR UPDATE OF troubles)`, accounts, times)
	return err
}

func (c *Coordinator) addTroubles(ctx context.Context, troubles map[troubleKey]Trouble) error {
	var batch pgx.Batch
	// Every replica locks the rows in one order, so none can deadlock.
	for _, t := range slices.SortedFunc(maps.Values(troubles), func(a, b Trouble) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Cause, b.Cause))
	}) {
		batch.Queue(`
			INSERT INTO troubles AS t VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (account, cause) DO UPDATE SET detail = $3, last_at = greatest(t.last_at, $6), ended = t.ended AND t.last_at > $6,
				calls = CASE WHEN t.last_at > $7 THEN t.calls + $4 ELSE $4 END,
				first_at = CASE WHEN t.last_at > $7 THEN least(t.first_at, $5) ELSE $5 END`,
			t.Account, string(t.Cause), t.Detail, t.Calls, t.First, t.Last, t.First.Add(-Lately))
	}
	batch.Queue(`DELETE FROM troubles WHERE (account, cause) IN (
		SELECT account, cause FROM troubles WHERE last_at < $1 FOR UPDATE SKIP LOCKED)`, time.Now().Add(-troubleKept))
	return pgx.BeginFunc(ctx, c.db, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() })
}

// Troubles returns what all replicas' calls have met lately, newest first. A provider
// that has since given any answer is not failing, so that trouble is left out.
func (c *Coordinator) Troubles(ctx context.Context) ([]Trouble, error) {
	rows, _ := c.db.Query(ctx, `
		SELECT account, cause, detail, calls, first_at, last_at, ended FROM troubles t
		WHERE (last_at > $1 OR (cause = 'rejected' AND NOT ended AND last_at > $2))
			AND (cause <> 'failing' OR ended OR NOT EXISTS (
				SELECT FROM troubles WHERE account = t.account AND last_at > t.last_at AND cause IN ('rejected', 'throttled', 'slow')))
		ORDER BY last_at DESC`,
		time.Now().Add(-Lately), time.Now().Add(-troubleKept))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Trouble])
}
