package local_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
)

func TestSearchFindsTheLicenseOfAReplacedKey(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := testenv.Pool(t, testenv.Database(t))
	exec(t, db, shop)
	p := local.New(db, "shop")
	req := idempotency.Request{ConsumerID: "shop"}
	made, err := p.Create(ctx, req, license.Change{Name: field.Some("Ada")}, false)
	require.NoError(t, err)
	_, err = p.Rotate(ctx, req, made.License.ID)
	require.NoError(t, err)

	found, err := license.Service{Provider: p}.Search(ctx, "> My key: "+strings.ToLower(made.License.Key)+".", 10)
	require.NoError(t, err)
	require.Len(t, found.Matches, 1)
	assert.Equal(t, made.License.ID, found.Matches[0].ID)
	assert.Equal(t, "replaced key", found.Matches[0].By)
}
