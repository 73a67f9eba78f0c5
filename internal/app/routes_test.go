package app_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/api"
	"keyward/api/apitest"
	"keyward/internal/testkit/apptest"
)

func TestRouterAndSpecListTheSameRoutes(t *testing.T) {
	t.Parallel()
	var served []string
	err := chi.Walk(apptest.Start(t).Replica.App.Router(),
		func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			if !strings.HasPrefix(route, "/admin") && !strings.HasPrefix(route, "/portal") && !strings.HasPrefix(route, "/docs/") {
				served = append(served, method+" "+strings.TrimSuffix(route, "/"))
			}
			return nil
		})
	require.NoError(t, err)
	assert.ElementsMatch(t, apitest.Routes(), served)
}

func TestServiceRoutesNeedNoToken(t *testing.T) {
	t.Parallel()
	anyone := apptest.Start(t).Client("")

	assert.JSONEq(t, `{"data": {"status": "ok"}}`, string(anyone.Get("/healthz").Is(t, 200).Body))
	assert.JSONEq(t, `{"data": {"status": "ok", "postgres": "up", "redis": "up"}}`, string(anyone.Get("/readyz").Is(t, 200).Body))
	assert.Equal(t, api.Spec, anyone.Get("/openapi.yaml").Is(t, 200).Body)
	assert.Contains(t, string(anyone.Get("/docs").Is(t, 200).Body), "/openapi.yaml")
}

func TestUnknownRoutesAndMethodsAreProblems(t *testing.T) {
	t.Parallel()
	admin := apptest.Start(t).Admin

	for _, path := range []string{"/nowhere", "/api", "/api/license", "/api/licenses/a/b/c"} {
		admin.Get(path).Fails(t, 404, "not_found")
	}
	for _, method := range []string{"PUT", "DELETE", "BREW"} {
		admin.Do(method, licenses, "").Fails(t, 405, "method_not_allowed")
	}
	refused := admin.Post("/api/me", "{}")
	refused.Fails(t, 405, "method_not_allowed")
	assert.Contains(t, refused.Header.Get("Allow"), "GET")
}

// Walking the description means that a new route cannot be left open unnoticed.
func TestEveryRouteNeedsItsAbility(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	holders := map[string]apptest.Client{}
	for _, ability := range []string{"licenses:read", "licenses:write", "licenses:delete", "consumers:manage"} {
		_, holders[ability] = c.AddToken(t, shop, `{"abilities": ["`+ability+`"]}`)
	}
	onLicenses := map[string]string{
		"GET": "licenses:read", "POST": "licenses:write", "PATCH": "licenses:write", "PUT": "licenses:write", "DELETE": "licenses:delete",
	}

	for _, route := range apitest.Routes() {
		method, path, _ := strings.Cut(strings.NewReplacer("{", "", "}", "").Replace(route), " ")
		if !strings.HasPrefix(path, "/api/") || path == "/api/stripe/consumer" || slices.Contains(apptest.TokenlessPaths, path) {
			continue
		}
		c.Client("").Do(method, path, "").Fails(t, 401, "unauthenticated")
		c.Client("kw_"+strings.Repeat("0", 64)).Do(method, path, "").Fails(t, 401, "unauthenticated")

		enough := []string{"consumers:manage"}
		switch {
		case strings.HasPrefix(path, operations) && method == http.MethodGet:
			enough = []string{"licenses:read", "licenses:write"}
		case strings.HasPrefix(path, "/api/webhooks"):
			enough = nil // These need two abilities.
		case path == "/api/events", path == "/api/inventory", path == "/api/export":
			enough = []string{"licenses:read"}
		case strings.HasSuffix(path, "/activations/id"), method == http.MethodDelete && strings.HasSuffix(path, "/outstanding-certificates"), path == "/api/imports":
			enough = []string{"licenses:write"}
		case strings.HasPrefix(path, operations), strings.HasPrefix(path, licenses), strings.HasPrefix(path, "/api/stripe"), strings.HasPrefix(path, "/api/plans"),
			strings.HasPrefix(path, "/api/payments"):
			enough = []string{onLicenses[method]}
		}
		for ability, holder := range holders {
			answer := holder.Do(method, path, "")
			if slices.Contains(enough, ability) || path == "/api/me" {
				require.NoError(t, answer.Err)
				assert.NotContains(t, []int{401, 403, 500}, answer.Status, "%s with %s", route, ability)
			} else {
				answer.Fails(t, 403, "forbidden")
			}
		}
	}
}
