package local_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
)

func TestStoredTwinKeysAndNULsWorkAfterTheUpgrade(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	_, err = m.UpTo(ctx, 25)
	require.NoError(t, errors.Join(err, m.Close()))
	db := testenv.Pool(t, url)
	const key = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"
	twin := strings.ToLower(key)
	exec(t, db, shop+`
		INSERT INTO licenses (id, consumer_id, key, name, domains) VALUES
			('lic_upper', 'shop', '`+key+`', '', '{}'), ('lic_lower', 'shop', '`+twin+`', '', '{}');
		INSERT INTO plans (id, consumer_id, code, terms, by_domain, metered, created_at)
		VALUES ('pln_nul', 'shop', 'nul', '{"id": "pln_nul", "entitlements": {"a": "\u0000", "b": "\\u0000"}}', false, false, now())`)

	require.NoError(t, postgres.MigrateUp(ctx, url))

	p := local.New(db, "shop")
	req := idempotency.Request{ConsumerID: "shop"}
	for ref, id := range map[string]string{key: "lic_upper", twin: "lic_lower"} {
		l, _, err := p.Get(ctx, ref, true)
		require.NoError(t, err)
		assert.Equal(t, id, l.ID)
	}
	for range 2 {
		_, err = p.Delete(ctx, req, twin)
		require.NoError(t, err)
	}
	_, _, err = p.Get(ctx, key, true)
	require.NoError(t, err, "a repeated delete leaves the twin alone")

	_, err = p.Create(ctx, req, license.Change{Terms: license.TermsChange{Plan: field.Some("nul")}}, false)
	assert.NoError(t, err)
}
