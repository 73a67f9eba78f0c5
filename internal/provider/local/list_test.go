package local_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
)

const shop = `INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute) VALUES ('shop', '', 'local', '', '{}', 1);`

func exec(t *testing.T, db *postgres.DB, sql string) {
	t.Helper()
	_, err := db.Exec(t.Context(), sql)
	require.NoError(t, err)
}

// listed returns the ids on all of a query's pages.
func listed(t *testing.T, db *postgres.DB, q license.Query) (ids []string) {
	t.Helper()
	for q.Limit = max(q.Limit, 1); ; {
		page, err := local.New(db, "shop").List(t.Context(), q)
		require.NoError(t, err)
		for _, l := range page.Items {
			ids = append(ids, l.ID)
		}
		if q.After = page.Next; q.After.IsZero() {
			return ids
		}
	}
}

func TestStatusFiltersGoByTheClockWhetherOrNotLicensesWereMarked(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	exec(t, db, shop+`
		INSERT INTO licenses (id, consumer_id, key, name, domains, suspended, expires_at, status_as_of)
		SELECT id, 'shop', id, '', '{shop.example}', suspended, now() + ends::interval, now() + judged::interval FROM (VALUES
			('a', false, '-2h', '-1h'), ('b', false, '-1h', '-2h'), ('c', false, '-2h', '-1h'), ('d', false, '-1h', '-2h'),
			('e', false, '1h', '0'), ('f', false, NULL, '0'), ('g', true, '-1h', '-2h')) l (id, suspended, ends, judged)`)
	check := func(active, expired []string) {
		t.Helper()
		for _, domain := range []string{"", "shop.example"} {
			assert.Equal(t, active, listed(t, db, license.Query{Domain: domain, Status: license.Active}))
			assert.Equal(t, expired, listed(t, db, license.Query{Domain: domain, Status: license.Expired}))
			assert.Equal(t, []string{"g"}, listed(t, db, license.Query{Domain: domain, Status: license.Suspended}))
		}
	}
	check([]string{"f", "e"}, []string{"d", "c", "b", "a"})

	exec(t, db, `INSERT INTO consumers SELECT 'other', 'other', provider, account, NULL, abilities, 1 FROM consumers;
		INSERT INTO licenses (id, consumer_id, key, name, domains, expires_at, status_as_of)
		SELECT i, 'other', i, '', '{}', now() - interval '1h', now() - interval '2h' FROM generate_series(1, 600) i`)
	check([]string{"f", "e"}, []string{"d", "c", "b", "a"})

	require.NoError(t, local.MarkExpired(t.Context(), db))
	var left int
	require.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM licenses WHERE expires_at > status_as_of`).Scan(&left))
	assert.Equal(t, 1, left, "only the license that has yet to expire")
	check([]string{"f", "e"}, []string{"d", "c", "b", "a"})

	// A renewal does not touch status_as_of.
	exec(t, db, `UPDATE licenses SET expires_at = now() + interval '1h' WHERE id IN ('a', 'b')`)
	check([]string{"f", "e", "b", "a"}, []string{"d", "c"})
}

func TestDomainFilterFindsOlderLicensesAndFollowsPlainWrites(t *testing.T) {
	t.Parallel()
	url := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	_, err = m.UpTo(t.Context(), 9)
	require.NoError(t, errors.Join(err, m.Close()))
	db := testenv.Pool(t, url)
	exec(t, db, shop+`
		INSERT INTO licenses (id, consumer_id, key, name, domains)
		SELECT i, 'shop', i, '', ARRAY[i || '.example', 'all.example'] FROM generate_series(1, 1100) i`)
	require.NoError(t, postgres.MigrateUp(t.Context(), url))
	with := func(domain string) []string { return listed(t, db, license.Query{Domain: domain, Limit: 500}) }
	assert.Len(t, with("all.example"), 1100, "more than one batch")

	exec(t, db, `
		INSERT INTO licenses (id, consumer_id, key, name, domains) VALUES ('new', 'shop', 'new', '', '{1.example, 2.example}');
		UPDATE licenses SET domains = '{3.example, 1.example}' WHERE id = '2';
		DELETE FROM licenses WHERE id = '3'`)
	assert.Equal(t, []string{"new", "2", "1"}, with("1.example"))
	assert.Equal(t, []string{"new"}, with("2.example"))
	assert.Equal(t, []string{"2"}, with("3.example"))
	assert.Equal(t, []string{"2"}, listed(t, db, license.Query{ProductionDomain: "3.example", Domain: "1.example"}))
	assert.Empty(t, listed(t, db, license.Query{ProductionDomain: "3.example", Domain: "2.example"}))

	var stray int
	require.NoError(t, db.QueryRow(t.Context(), `
		SELECT (SELECT count(*) FROM license_domains) - (SELECT sum(cardinality(domains)) FROM licenses)`).Scan(&stray))
	assert.Zero(t, stray)
}
