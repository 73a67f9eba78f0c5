package transfer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/web/transfer"
)

func TestALineThatNestsTooDeepFailsAlone(t *testing.T) {
	t.Parallel()
	var file strings.Builder
	// The last two depths are just within and past the limit of the JSON decoder itself.
	for _, depth := range []int{32, 33, 9999, 10_100} {
		file.WriteString(`{"key": "KEY-` + strings.Repeat("A", depth%50) + `", "metadata": {"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}}\n")
	}
	r := read(t, file.String(), transfer.Options{})
	assert.Len(t, r.rows, 1)
	require.Len(t, r.failed, 3)
	for _, cause := range r.failed {
		assert.Contains(t, cause, "must not nest objects and lists more than 32 deep")
	}
}
