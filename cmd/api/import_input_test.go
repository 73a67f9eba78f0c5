package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//nolint:paralleltest // The test sets TMPDIR.
func TestAPipeIsReadWithoutATemporaryDirectory(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	input, err := openSeekable("-", strings.NewReader("key\nKEY-ONE\n"))
	require.NoError(t, err)
	for range 2 {
		_, err = input.Seek(0, io.SeekStart)
		require.NoError(t, err)
		content, err := io.ReadAll(input)
		require.NoError(t, err)
		require.Equal(t, "key\nKEY-ONE\n", string(content))
	}
	require.NoError(t, input.Close())
}
