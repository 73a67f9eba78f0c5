package secret_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var column = secret.Column{Table: "vault", Name: "value"}

// vault is a table of sealed values, and the rings before, during and after a rotation.
type vault struct {
	postgres.Querier
	before, during, after secret.Keyring
}

func newVault(t *testing.T) vault {
	t.Helper()
	db, err := postgres.Open(t.Context(), testenv.EmptyDatabase(t), time.Minute)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	_, err = db.Exec(t.Context(), `CREATE TABLE vault (id text PRIMARY KEY, value bytea)`)
	require.NoError(t, err)
	old, next := secret.GenerateKey(), secret.GenerateKey()
	return vault{db, ring(t, old), ring(t, next, old), ring(t, next)}
}

func (v vault) put(t *testing.T, id string, sealed []byte) {
	t.Helper()
	_, err := v.Exec(t.Context(), `INSERT INTO vault VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET value = $2`, id, sealed)
	require.NoError(t, err)
}

// read opens a value with the new key alone.
func (v vault) read(t *testing.T, id string) string {
	t.Helper()
	var sealed []byte
	require.NoError(t, v.QueryRow(t.Context(), `SELECT value FROM vault WHERE id = $1`, id).Scan(&sealed))
	plain, err := v.after.Open(id, sealed)
	require.NoError(t, err)
	return string(plain)
}

func TestRotateFreesTheOldKeyAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	v.put(t, "a", v.before.Seal("a", []byte("first")))
	v.put(t, "b", v.before.Seal("b", []byte("second")))
	v.put(t, "none", nil)

	for range 2 {
		count, err := v.during.Rotate(t.Context(), v, column)
		require.NoError(t, err)
		assert.Equal(t, 2, count)
		assert.Equal(t, "first", v.read(t, "a"))
		assert.Equal(t, "second", v.read(t, "b"))
	}
}

func TestRotateNamesAnUnreadableValueAndGoesOn(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	v.put(t, "lost", ring(t, secret.GenerateKey()).Seal("lost", []byte("first")))
	v.put(t, "kept", v.before.Seal("kept", []byte("second")))

	count, err := v.during.Rotate(t.Context(), v, column)
	assert.ErrorIs(t, err, secret.ErrUnreadable)
	assert.ErrorContains(t, err, "the value of lost")
	assert.Equal(t, 1, count)
	assert.Equal(t, "second", v.read(t, "kept"))
}

// overtaken lets another writer go first, before each write.
type overtaken struct {
	postgres.Querier
	by func()
}

func (o overtaken) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	o.by()
	return o.Querier.Exec(ctx, sql, args...)
}

func TestRotateKeepsASecretThatWasReplacedMeanwhile(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	v.put(t, "a", v.before.Seal("a", []byte("original")))
	replace := func() { v.put(t, "a", v.during.Seal("a", []byte("replacement"))) }

	_, err := v.during.Rotate(t.Context(), overtaken{v, replace}, column)
	require.NoError(t, err)
	assert.Equal(t, "replacement", v.read(t, "a"))
}
