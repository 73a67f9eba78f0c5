package drift

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tags"
)

var errLeaseLost = errors.New("it took so long that another replica has taken over")

func (s *Syncer) sync(ctx context.Context, t turn) error {
	before, err := s.baseline(ctx, t.account)
	if err != nil {
		return err
	}
	if len(t.consumers) == 0 {
		return s.forget(ctx, t, before)
	}
	account, err := s.accounts(ctx, t.consumers[0])
	if err != nil || account.ID != t.account {
		return cmp.Or[error](err, fault.ErrConsumerChanged)
	}
	// Keyward's own creates count as known, so that one that slips between pages is looked for again.
	scope := operation.Scope{Account: t.account, Since: *cmp.Or(t.since, &t.began), Pending: t.pending}
	writes, err := operation.Within(ctx, s.db, scope)
	if err != nil {
		return err
	}
	listed := sites{}
	err = account.Search(ctx, func() bool {
		return t.since == nil || slices.ContainsFunc(compare(before, listed, t.began, writes).changes, func(c change) bool { return c.what == event.LicenseVanished })
	}, func(l license.License) { listed[l.ID] = l })
	if err != nil {
		return err
	}

	known := before
	if t.since == nil {
		known = listed
	}
	scope.LicenseIDs = known.differing(listed)
	for _, id := range scope.LicenseIDs {
		scope.Claims = append(scope.Claims, license.Claim(listed[id].ProductionDomain()))
	}
	if writes, err = operation.Within(ctx, s.db, scope); err != nil {
		return err
	}
	c := compare(known, listed, t.began, writes)
	if len(c.changes) > 0 {
		s.lists.Invalidate(ctx, t.account) // so that whoever hears of a change can read it
	}
	c.counts = append(c.counts, count{t.began, len(listed)})
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error { return store(ctx, tx, t, before, c) })
}

func (s *Syncer) baseline(ctx context.Context, account string) (sites, error) {
	rows, _ := s.db.Query(ctx, `SELECT license FROM sites WHERE account = $1`, account)
	list, err := pgx.CollectRows(rows, pgx.RowTo[license.License])
	known := make(sites, len(list))
	for _, l := range list {
		known[l.ID] = l
	}
	return known, err
}

// forget drops an account that no consumer has any more.
func (s *Syncer) forget(ctx context.Context, t turn, before sites) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		claims, err := saveSites(ctx, tx, t.account, before, nil)
		if err == nil {
			_, err = tx.Exec(ctx, `DELETE FROM syncs WHERE account = $1`, t.account)
		}
		return cmp.Or(err, findDuplicates(ctx, tx, claims))
	})
}

// store commits the new baseline together with its events, so each is recorded once.
func store(ctx context.Context, tx pgx.Tx, t turn, before sites, c comparison) error {
	tag, err := tx.Exec(ctx, `UPDATE syncs SET listed_at = $3, pending = $4, lease_until = '-infinity' WHERE account = $1 AND lease = $2`,
		t.account, t.lease, t.began, c.pending)
	if err != nil || tag.RowsAffected() == 0 {
		return cmp.Or(err, errLeaseLost)
	}
	claims, err := saveSites(ctx, tx, t.account, before, c.sites)
	for _, consumerID := range t.consumers {
		if err == nil {
			err = report(ctx, tx, consumerID, c)
		}
	}
	if err != nil {
		return err
	}
	return findDuplicates(ctx, tx, claims)
}

// saveSites returns the claims whose holders may have changed.
func saveSites(ctx context.Context, tx pgx.Tx, account string, before, after sites) (touched []string, _ error) {
	for ids := range slices.Chunk(before.differing(after), 5000) {
		var rows [][]any
		for _, id := range ids {
			if l, ok := after[id]; ok {
				rows = append(rows, []any{account, id, claimOf(l), l})
			}
			touched = append(touched, claimOf(before[id]), claimOf(after[id]))
		}
		_, err := tx.Exec(ctx, `DELETE FROM sites WHERE account = $1 AND license_id = ANY($2)`, account, ids)
		if err == nil {
			_, err = tx.CopyFrom(ctx, pgx.Identifier{"sites"}, []string{"account", "license_id", "claim", "license"}, pgx.CopyFromRows(rows))
		}
		if err != nil {
			return nil, err
		}
	}
	return touched, nil
}

// claimOf is "" for a site made by hand whose domain is no host name.
func claimOf(l license.License) string {
	host, _ := license.Host(l.ProductionDomain())
	return license.Site(host)
}

// report adds to a consumer's trail and to its inventory.
func report(ctx context.Context, tx pgx.Tx, consumerID string, c comparison) (err error) {
	for _, one := range c.changes {
		if one.license.Tags, err = tags.Of(ctx, tx, consumerID, one.license.ID); err != nil {
			return err
		}
		e := event.Event{
			Type: one.what, ConsumerID: consumerID, SubjectID: one.license.ID, Actor: event.Actor{Type: event.ByProvider}, Details: tags.Describe(one.license),
		}
		e.Details.Changed = one.fields
		e.Details.Difference = one.values
		if err := event.Record(ctx, tx, e); err != nil {
			return err
		}
	}
	return addCounts(ctx, tx, consumerID, c.counts)
}
