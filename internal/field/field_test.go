package field_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
)

func TestNameIsTrimmedInAnyScript(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("語", field.MaxName)
	for typed, want := range map[string]string{
		" Corner  shop\r\n":      "Corner  shop",
		"\ufeffمتجر\u200b\u00a0": "متجر",
		"👩\u200d💻":               "👩\u200d💻",
		longest + " ":            longest,
	} {
		got, err := field.Name(typed)
		assert.NoError(t, err, "%q", typed)
		assert.Equal(t, want, got)
	}
}

func TestNameSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	for typed, cause := range map[string]string{
		"":                       "empty",
		" \u200b ":               "empty",
		"caf\xe9":                "UTF-8",
		"two\nlines":             "control",
		"nul\x00":                "control",
		strings.Repeat("a", 256): "at most 255",
	} {
		_, err := field.Name(typed)
		assert.ErrorContains(t, err, cause, "%q", typed)
	}
}

func TestVisibleAllowsOnlyPrintingASCII(t *testing.T) {
	t.Parallel()
	for s, want := range map[string]bool{"!aZ9~": true, "a b": false, "a\x7f": false, "é": false, "\xff": false} {
		assert.Equal(t, want, field.Visible(s), "%q", s)
	}
}

func TestNewIDIsPrefixedAndRandom(t *testing.T) {
	t.Parallel()
	id := field.NewID("lic_")
	assert.Regexp(t, `^lic_[a-z2-7]{26}$`, id)
	assert.NotEqual(t, id, field.NewID("lic_"))
}

type body struct {
	Name field.Optional[string] `json:"name,omitzero"`
}

func TestOptionalTellsSentFromLeftOut(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ sent, value, stored string }{
		{`{}`, "fallback", `{}`},
		{`{"name":"Shop"}`, "Shop", `{"name":"Shop"}`},
		{`{"name":""}`, "", `{"name":""}`},
		{`{"name":null}`, "", `{"name":""}`},
	} {
		var b body
		require.NoError(t, json.Unmarshal([]byte(c.sent), &b))
		assert.Equal(t, c.value, b.Name.Or("fallback"), c.sent)
		stored, err := json.Marshal(b)
		require.NoError(t, err)
		assert.JSONEq(t, c.stored, string(stored))
	}
	assert.Error(t, json.Unmarshal([]byte(`{"name":7}`), new(body)))
}
