package listcost_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/listcost"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The bench's scenario in small: a filter without its index reads most of a table here too.
func TestEveryFilterReadsLittleMoreThanItsPage(t *testing.T) {
	t.Parallel()
	costs, err := listcost.Measure(t.Context(), testenv.Database(t), 10_000, 3)
	require.NoError(t, err)
	for _, c := range costs {
		assert.Positive(t, c.Buffers, c.Filter)
		assert.Less(t, c.Buffers, 30, "%s\n%s", c.Filter, c.Plans)
	}
}
