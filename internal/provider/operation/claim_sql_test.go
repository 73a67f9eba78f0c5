package operation_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/testkit/testenv"
)

func TestSQLAndGoAgreeOnADomainsClaim(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	labels := rapid.SliceOfN(rapid.SampledFrom([]string{"www", "wwww", "www1", "awww", "shop", "com"}), 1, 4)
	rapid.Check(t, func(rt *rapid.T) {
		domain := strings.Join(labels.Draw(rt, "labels"), ".")
		var claim string
		require.NoError(rt, db.QueryRow(t.Context(), `SELECT `+operation.SiteOf("$1::text"), domain).Scan(&claim))
		assert.Equal(rt, license.Claim(domain), claim)
	})
}
