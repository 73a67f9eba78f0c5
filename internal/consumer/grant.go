package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
)

// ErrUnknownToken is the answer to a token that is not in the store.
var ErrUnknownToken = fault.New(fault.Unauthenticated, "the token is unknown or was revoked")

// Grant is what a token stands for.
type Grant struct {
	Consumer Consumer
	Token    Token
	// Stale is set if it was read from the standby.
	Stale bool
}

// Check returns why the grant cannot be used now, or nil.
func (g *Grant) Check(now time.Time) error {
	switch {
	case !g.Consumer.Active:
		return fault.New(fault.Unauthenticated, "the token's consumer is locked out")
	case g.Token.Expired(now):
		return fault.New(fault.Unauthenticated, "the token has expired")
	}
	return nil
}

// touch returns a statement that records the use of the tokens that meet a
// condition. It is only accurate to a minute, which keeps a busy token from being
// written constantly. It waits neither for another writer nor for a standby, so
// a read does not fail for the sake of this record.
func touch(condition string) string {
	return `UPDATE tokens SET last_used_at = now() FROM set_config('synchronous_commit', 'local', true) WHERE id IN (
		SELECT id FROM tokens WHERE (last_used_at IS NULL OR last_used_at < now() - interval '1 minute') AND ` + condition + `
		FOR NO KEY UPDATE SKIP LOCKED)`
}

// Grants reads what tokens stand for.
type Grants struct{ db *postgres.DB }

// NewGrants returns the grants in a database.
func NewGrants(db *postgres.DB) Grants { return Grants{db: db} }

// Get looks a token up and, except on a standby, records its use in the same statement.
func (gs Grants) Get(ctx context.Context, hash Hash) (Grant, error) {
	return postgres.Read(ctx, gs.db.Pool, func(ctx context.Context, db postgres.Querier) (g Grant, err error) {
		sql := `SELECT ` + columns + `, ` + tokenColumns + ` FROM tokens t JOIN consumers c ON c.id = t.consumer_id WHERE t.hash = $1`
		g.Stale = gs.db.IsStandby(db)
		if !g.Stale {
			sql = `WITH touched AS (` + touch("hash = $1") + `) ` + sql
		}
		err = db.QueryRow(ctx, sql, hash[:]).Scan(append(g.Consumer.fields(), g.Token.fields()...)...)
		if errors.Is(err, pgx.ErrNoRows) {
			err = ErrUnknownToken
		}
		return g, err
	})
}

// Outdated returns the indexes of the grants that were changed or revoked since
// they were read. A standby answers if the primary cannot.
func (gs Grants) Outdated(ctx context.Context, grants []*Grant) ([]int, error) {
	ids := make([]string, len(grants))
	revisions := make([]int64, len(grants))
	for i, g := range grants {
		ids[i] = g.Token.ID
		revisions[i] = g.Consumer.Revision
	}
	return postgres.Read(ctx, gs.db.Validation, func(ctx context.Context, db postgres.Querier) ([]int, error) {
		// The best plan depends on how many grants there are, so no plan is kept.
		rows, _ := db.Query(ctx, `
			SELECT g.number - 1 FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY g (id, revision, number)
			LEFT JOIN tokens t ON t.id = g.id LEFT JOIN consumers c ON c.id = t.consumer_id
			WHERE c.revision IS DISTINCT FROM g.revision`, pgx.QueryExecModeCacheDescribe, ids, revisions)
		return pgx.CollectRows(rows, pgx.RowTo[int])
	})
}

// RecordUse sets the time of last use of the given tokens.
func (gs Grants) RecordUse(ctx context.Context, tokenIDs []string) error {
	if len(tokenIDs) == 0 {
		return nil
	}
	_, err := gs.db.Exec(ctx, touch("id = ANY($1)"), pgx.QueryExecModeCacheDescribe, tokenIDs)
	return err
}
