package drift

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/cache"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tags"
)

var errLeaseLost = errors.New("it took so long that another replica has taken over")

// sync lists one account, compares the list with the baseline, and stores the result.
func (s *Syncer) sync(ctx context.Context, j job) error {
	before, err := s.baseline(ctx, j.account)
	if err != nil {
		return err
	}
	if len(j.consumers) == 0 {
		return s.forget(ctx, j, before)
	}
	account, err := s.accounts(ctx, j.consumers[0])
	if err != nil {
		return err
	}
	if account.ID != j.account {
		return fault.ErrConsumerChanged
	}
	var listed sites
	if _, ok := account.Driver.(license.GettingDriver); ok && !account.Driver.Traits().ListMaySkip {
		listed, j.began, err = s.listWithCache(ctx, j, account)
	} else {
		listed, err = s.list(ctx, j, account, before)
	}
	if err != nil {
		return err
	}

	// The first sync takes the list as its baseline, and so reports no changes.
	known := before
	if j.since == nil {
		known = listed
	}
	scope := j.scope()
	scope.LicenseIDs = known.differing(listed)
	for _, id := range scope.LicenseIDs {
		scope.Claims = append(scope.Claims, license.Claim(listed[id].ProductionDomain()))
	}
	writes, err := operation.Within(ctx, s.db, scope)
	if err != nil {
		return err
	}
	c := compare(account.Driver, known, listed, j.began, writes)
	if len(c.changes) > 0 {
		// Drop the cached list first, so that whoever receives an event can read the change.
		s.lists.Invalidate(ctx, j.account)
	}
	c.counts = append(c.counts, count{j.began, len(listed)})
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error { return store(ctx, tx, j, before, c) })
}

// scope selects the writes since the previous sync.
func (j job) scope() operation.Scope {
	return operation.Scope{Account: j.account, Since: *cmp.Or(j.since, &j.began), Pending: j.pending}
}

// list reads the account's list from the provider. A site can be skipped between two pages, so
// Search lists again if a site seems to be missing.
func (s *Syncer) list(ctx context.Context, j job, account operation.Account, before sites) (sites, error) {
	// Keyward's own writes are loaded first, so that a site that it has just created is expected too.
	writes, err := operation.Within(ctx, s.db, j.scope())
	if err != nil {
		return nil, err
	}
	listed := sites{}
	mayBeIncomplete := func() bool {
		if j.since == nil {
			return true // the first sync has no baseline to check the list against
		}
		changes := compare(account.Driver, before, listed, j.began, writes).changes
		return slices.ContainsFunc(changes, func(c change) bool { return c.what == event.LicenseVanished })
	}
	err = account.Search(ctx, mayBeIncomplete, func(l license.License) { listed[l.ID] = l })
	if err != nil {
		return nil, err
	}
	return listed, operation.NewHistory(s.db).Listed(ctx, j.account, maps.Values(listed))
}

// listWithCache shares one fetch with the cache, and returns when that fetch began. A list from the
// last half of the period will do, if it is newer than the previous sync's.
func (s *Syncer) listWithCache(ctx context.Context, j job, account operation.Account) (sites, time.Time, error) {
	after := j.began.Add(-s.every / 2)
	if j.since != nil && j.since.After(after) {
		after = *j.since
	}
	list, began, err := s.lists.MirrorAfter(ctx, cache.Account{ID: account.ID, Driver: account.Driver}, after)
	if err != nil {
		return nil, time.Time{}, err
	}
	listed := make(sites, list.Len())
	for l := range list.All() {
		listed[l.ID] = l
	}
	return listed, began, nil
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
func (s *Syncer) forget(ctx context.Context, j job, before sites) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		claims, err := saveSites(ctx, tx, j.account, before, nil)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `WITH sample AS (DELETE FROM account_samples WHERE account = $1) DELETE FROM syncs WHERE account = $1`, j.account); err != nil {
			return err
		}
		return findDuplicates(ctx, tx, claims)
	})
}

// store writes the new baseline and its events in one transaction, so that each change is recorded
// exactly once.
func store(ctx context.Context, tx pgx.Tx, j job, before sites, c comparison) error {
	tag, err := tx.Exec(ctx, `
		UPDATE syncs SET listed_at = $3, pending = $4, licenses = $5, watched_since = coalesce(watched_since, $3),
			failing_since = NULL, failed_at = NULL, failure = '', lease_until = '-infinity'
		WHERE account = $1 AND lease = $2`,
		j.account, j.lease, j.began, c.pending, len(c.sites))
	if err != nil {
		return err
	}
	if tag.RowsAffected() == 0 {
		return errLeaseLost
	}
	claims, err := saveSites(ctx, tx, j.account, before, c.sites)
	if err != nil {
		return err
	}
	for _, consumerID := range j.consumers {
		if err := report(ctx, tx, consumerID, c); err != nil {
			return err
		}
	}
	return findDuplicates(ctx, tx, claims)
}

// saveSites changes an account's stored baseline from before to after. It returns the claims of the
// sites that it added, changed or removed.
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

// claimOf returns the form of a site's production domain in which duplicates are found. It returns
// "" if the domain is not a host name, which can happen if the site was made by hand.
func claimOf(l license.License) string {
	host, _ := license.Host(l.ProductionDomain())
	return license.Site(host)
}

// report records the changes in a consumer's audit trail, and the counts in its inventory.
func report(ctx context.Context, tx pgx.Tx, consumerID string, c comparison) error {
	for _, one := range c.changes {
		licenseTags, err := tags.Of(ctx, tx, consumerID, one.license.ID)
		if err != nil {
			return err
		}
		one.license.Tags = licenseTags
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
