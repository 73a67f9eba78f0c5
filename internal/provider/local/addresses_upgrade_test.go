package local_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
)

func TestStoredAddressesGetTheirQuotesInTheUpgrade(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	_, err = m.UpTo(ctx, 25)
	require.NoError(t, errors.Join(err, m.Close()))
	db := testenv.Pool(t, url)
	exec(t, db, shop)
	addresses := map[string]string{
		`a..b.@example.com`:   `"a..b."@example.com`,
		`x;=1+1;@example.com`: `"x;=1+1;"@example.com`,
		`a "b\@c@example.com`: `"a \"b\\@c"@example.com`,
		`jö.r+g@example.com`:  `jö.r+g@example.com`,
	}
	for stored := range addresses {
		_, err = db.Exec(ctx, `INSERT INTO licenses (id, consumer_id, key, name, domains, email, folded_email)
			VALUES (md5($1), 'shop', md5($1), '', '{}', $1, $1)`, stored)
		require.NoError(t, err)
	}

	require.NoError(t, postgres.MigrateUp(ctx, url))

	for _, quoted := range addresses {
		parsed, err := field.Email(quoted)
		require.NoError(t, err)
		assert.Equal(t, quoted, parsed)
		page, err := local.New(db, "shop").List(ctx, license.Query{Email: quoted, Limit: 10})
		require.NoError(t, err)
		require.Len(t, page.Items, 1, quoted)
		assert.Equal(t, quoted, page.Items[0].Terms.Email)
	}
}
