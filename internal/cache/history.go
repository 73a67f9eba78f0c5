package cache

import (
	"context"
	"iter"
	"time"

	"keyward/internal/license"
)

// History is the operation journal's record of the writes that providers have confirmed.
type History interface {
	// Since returns an account's writes since a time on a replica's clock, oldest first. It may
	// include some that are a little older.
	Since(ctx context.Context, account string, t time.Time) ([]license.Written, error)
	// Now reads the journal's own clock.
	Now(ctx context.Context) time.Time
	// After returns exactly the writes since a time on the journal's clock, oldest first.
	After(ctx context.Context, account string, t time.Time) ([]license.Written, error)
	// Last returns a license as its last write left it, or nil if it was deleted. The time is on this
	// replica's clock, and is zero if there was no write.
	Last(ctx context.Context, account, id string) (*license.License, time.Time, error)
	// Listed joins the account with any other that has listed one of these licenses.
	Listed(ctx context.Context, account string, licenses iter.Seq[license.License]) error
}
