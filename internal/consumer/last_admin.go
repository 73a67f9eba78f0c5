package consumer

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
)

var errLastAdmin = fault.New(fault.LastAdmin,
	"that would leave no token that can manage consumers, so nothing was changed; give another consumer or token consumers:manage first")

// checkAdminLeft runs after a write, in its transaction, and fails if no usable token has
// consumers:manage. If two admins remove each other at once, the advisory lock makes the second
// check see the first change.
func checkAdminLeft(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock('tokens'::regclass::int, 0)`); err != nil {
		return err
	}
	var left bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM tokens t JOIN consumers c ON c.id = t.consumer_id
		WHERE c.active AND $1 = ANY(coalesce(t.abilities, c.abilities)) AND (t.expires_at IS NULL OR t.expires_at > now()))`, ManageConsumers).Scan(&left)
	if err == nil && !left {
		return errLastAdmin
	}
	return err
}
