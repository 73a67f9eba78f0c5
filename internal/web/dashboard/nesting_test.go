package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

const tooDeep = "not nest objects and lists more than 32 deep"

// nested returns an object of the given depth, whose innermost list holds the items.
func nested(depth int, items string) string {
	return `{"a":` + strings.Repeat("[", depth-1) + items + strings.Repeat("]", depth-1) + `}`
}

func TestEveryWayInLimitsNesting(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, outside := stocked(t, c), c.Statamic()
	v := signedInWith(t, c, s.Token)
	s.Patch(s.license.Path(), `{"metadata": `+nested(32, `"[[{{"`)+`}`).Is(t, http.StatusOK)

	// The last depth is past the limit of the JSON decoder itself.
	for _, depth := range []int{33, 8100, 10_100} {
		metadata := nested(depth, "")
		body := `{"name": "Deep", "domain": "deep.example.com", "metadata": ` + metadata + `}`
		for _, answer := range []apptest.Answer{
			s.Post("/api/licenses", body), s.Patch(s.license.Path(), body), outside.Post("/api/licenses", body),
		} {
			assert.Contains(t, answer.Fails(t, http.StatusUnprocessableEntity, "validation_failed").Detail, "metadata: must "+tooDeep, depth)
		}
		imported := s.Post("/api/imports", `{"licenses": [{"key": "DEEP-KEY", "metadata": `+metadata+`}]}`)
		assert.Contains(t, string(imported.Body), tooDeep, depth)
		assert.Contains(t, v.submit(t, v.get(t, s.page+"/edit"), "/edit", "metadata", metadata).text(".error"), tooDeep, depth)
		s.Post("/api/plans", `{"code": "deep", "name": "Deep", "entitlements": `+metadata+`}`).Fails(t, http.StatusUnprocessableEntity, "validation_failed")
	}
	assert.Equal(t, 1, c.Count(t, "licenses"))
}

func TestStoredMetadataOfAnyShapeStaysUsableInBoundedSpace(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	for name, metadata := range map[string]string{"deep": nested(8100, ""), "wide": nested(32, strings.Repeat("0,", 8000)+"0")} {
		c.Exec(t, `UPDATE licenses SET metadata = $1::text::json`, metadata)
		for _, path := range []string{s.page, s.page + "/edit"} {
			shown := v.get(t, path)
			assert.Less(t, len(shown.html), 64<<10, "%s %s", name, path)
			assert.Contains(t, shown.text("main"), metadata, "%s is whole on %s", name, path)
		}
		assert.Equal(t, name, v.submit(t, v.get(t, s.page+"/edit"), "/edit", "name", name).text("h1"))
		s.Patch(s.license.Path(), `{"reference": "`+name+`"}`).Is(t, http.StatusOK)
		s.Post("/api/validate", `{"consumer": "`+s.ID+`", "key": "`+s.license.Key+`"}`).Is(t, http.StatusOK)
		for _, path := range []string{s.license.Path(), "/api/licenses", "/api/export"} {
			assert.Contains(t, string(s.Get(path).Body), metadata, "%s is whole in %s", name, path)
		}
	}
}
