package cursor_test

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field/cursor"
)

func encode(raw string) string { return base64.RawURLEncoding.EncodeToString([]byte(raw)) }

var invalid = []string{
	"not base64", encode("1.a") + "=", encode("1.a") + "\n", encode("1"), encode("1."), encode(".a"),
	encode("x.a"), encode("01.a"), encode("1.a\x00"), encode("1.\xff"),
	encode("9223372036854775807.a"), encode("-9223372036854775808.a"), encode("99999999999999999999.a"),
}

func TestCursorSurvivesARoundTrip(t *testing.T) {
	t.Parallel()
	for _, at := range []time.Time{time.Date(2026, 3, 4, 5, 6, 7, 891_000, time.UTC), time.Unix(0, 0), {}} {
		c, err := cursor.Parse(cursor.At(at, "lic_a.b").String())
		require.NoError(t, err)
		assert.Equal(t, at.UTC(), c.Time().UTC())
		assert.Equal(t, "lic_a.b", c.ID)
	}
}

func TestNoCursorIsTheStart(t *testing.T) {
	t.Parallel()
	c, err := cursor.Parse("")
	require.NoError(t, err)
	assert.True(t, c.IsZero())
}

func TestParseRefusesWhatWasNotHandedOut(t *testing.T) {
	t.Parallel()
	for _, s := range invalid {
		_, err := cursor.Parse(s)
		assert.ErrorIs(t, err, cursor.ErrInvalid, "%q", s)
	}
}

func TestCutHasANextPageOnlyWithAnExtraRow(t *testing.T) {
	t.Parallel()
	key := func(id string) cursor.Cursor { return cursor.Cursor{ID: id} }
	two := []string{"a", "b"}
	assert.Equal(t, cursor.Page[string]{Items: two}, cursor.Cut(two, 2, key))
	assert.Equal(t, cursor.Page[string]{Items: two, Next: key("b")}, cursor.Cut([]string{"a", "b", "c"}, 2, key))
}

func FuzzParseCursor(f *testing.F) {
	f.Add(encode("1772600767000891.lic_a"))
	for _, s := range invalid {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		switch c, err := cursor.Parse(s); {
		case err != nil:
			require.ErrorIs(t, err, cursor.ErrInvalid)
		case s != "":
			require.Equal(t, s, c.String(), "a cursor has one spelling")
			require.Regexp(t, `^[!-~]+$`, c.ID)
			_, err := c.Time().UTC().MarshalText()
			require.NoError(t, err, "the year is out of range")
		}
	})
}
