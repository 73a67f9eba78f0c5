package operation_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/operation"
	"keyward/internal/testkit/listcost"
	"keyward/internal/testkit/testenv"
)

func TestAListingFindsItsUsersOtherTokenWithoutReadingEveryAccount(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	db := testenv.Pool(t, url)
	_, err := db.Exec(t.Context(), `
		INSERT INTO account_samples SELECT 'account ' || a, a || '-' || n FROM generate_series(1, 300) a, generate_series(1, 100) n`)
	require.NoError(t, err)
	listed := make([]license.License, 100)
	for i := range listed {
		listed[i].ID = fmt.Sprintf("7-%d", i+50)
	}
	list := func(db *postgres.DB) error {
		return operation.NewHistory(db).Listed(t.Context(), "account 1", slices.Values(listed))
	}

	for _, statistics := range []string{"SELECT", "VACUUM ANALYZE"} {
		_, err := db.Exec(t.Context(), statistics)
		require.NoError(t, err)
		cost, err := listcost.Of(t.Context(), url, list)
		require.NoError(t, err)
		assert.Less(t, cost.Buffers, 20*len(listed), "after %s\n%s", statistics, cost.Plans)
	}
	rows, _ := db.Query(t.Context(), `SELECT account || ', ' || other FROM joined_accounts
		UNION ALL SELECT count(*) || ' sampled' FROM account_samples WHERE account = 'account 1'`)
	stored, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"account 1, account 7", "account 7, account 1", "100 sampled"}, stored)
}
