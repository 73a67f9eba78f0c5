package devstack_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
)

func TestLockAdmitsOneHolderAtATime(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	unlock, err := devstack.Lock(dir)
	require.NoError(t, err)

	_, err = devstack.Lock(dir)
	require.ErrorIs(t, err, devstack.ErrLocked)
	require.ErrorContains(t, err, dir)

	unlock()
	unlock, err = devstack.Lock(dir)
	require.NoError(t, err)
	unlock()
}
