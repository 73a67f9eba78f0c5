package local_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/testenv"
)

func TestTheUpgradeStoresSeatNamesAndMergesSpellings(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	_, err = m.UpTo(ctx, 25)
	require.NoError(t, errors.Join(err, m.Close()))
	db := testenv.Pool(t, url)
	exec(t, db, shop+`
		INSERT INTO licenses (id, consumer_id, key, name, domains) SELECT id, 'shop', id, '', '{}' FROM unnest('{twice,many,uncounted,unused}'::text[]) id;
		INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at, last_seen_at) VALUES
			('twice', '{4C4C4544-004A-3510-8054-B7C04F4E4D32}', 'oldest', 'a.example', 'Old', '2020-01-01Z', '2020-01-01Z'),
			('twice', '4c4c4544-004a-3510-8054-b7c04f4e4d32', 'newest', '', 'New', '2021-01-01Z', '2022-01-01Z'),
			('uncounted', '4C4C4544-004A-3510-8054-B7C04F4E4D32', 'other', '', '', now(), now());
		UPDATE licenses SET seats = NULL WHERE id <> 'many'`)

	// These are UUIDs in every spelling, and texts that only look like one.
	generator := rapid.StringMatching(`\{{0,2}[aA]0000000-0000-0000-0000-0000000000[bBg][cC1]?\}{0,2}`)
	var typed []string
	names := map[string]bool{}
	for seed := range 500 {
		fingerprint := generator.Example(seed)
		typed = append(typed, fingerprint)
		names[license.SeatName(fingerprint)] = true
	}
	tag, err := db.Exec(ctx, `INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
		SELECT DISTINCT 'many', typed, typed, '', '', now() FROM unnest($1::text[]) typed`, typed)
	require.NoError(t, err)
	require.Greater(t, int(tag.RowsAffected()), len(names), "some spellings name the same seat")

	require.NoError(t, postgres.MigrateUp(ctx, url))

	var stored []string
	require.NoError(t, db.QueryRow(ctx, `SELECT array_agg(fingerprint ORDER BY fingerprint) FROM activations WHERE license_id = 'many'`).Scan(&stored))
	assert.Equal(t, slices.Sorted(maps.Keys(names)), stored)

	var merged string
	require.NoError(t, db.QueryRow(ctx, `SELECT concat_ws(' ', id, fingerprint, domain, label, extract(year FROM last_seen_at AT TIME ZONE 'UTC'))
		FROM activations WHERE license_id = 'twice'`).Scan(&merged))
	assert.Equal(t, "oldest 4c4c4544-004a-3510-8054-b7c04f4e4d32 a.example New 2022", merged)

	var counts map[string]int
	require.NoError(t, db.QueryRow(ctx, `SELECT json_object_agg(id, seats) FROM licenses`).Scan(&counts))
	assert.Equal(t, map[string]int{"twice": 1, "many": len(names), "uncounted": 1, "unused": 0}, counts)
}
