package dashboard_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/web/dashboard"
)

// guarded visits each route that is not public. Parameters that fill does not name are "other".
func guarded(t *testing.T, fill *strings.Replacer, visit func(method, path string)) {
	t.Helper()
	require.NoError(t, chi.Walk(dashboard.New(dashboard.Deps{}).(chi.Routes),
		func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			if route != "/login" && route != "/logout" && !strings.HasPrefix(route, "/static") {
				visit(method, regexp.MustCompile(`\{\w+\}`).ReplaceAllString(fill.Replace(route), "other"))
			}
			return nil
		}))
}

// stock is a vendor with a plan and a license on it.
type stock struct {
	apptest.Consumer
	license apptest.License
	// base and page are the addresses of the consumer and of the license.
	base, page string
}

func stocked(t *testing.T, c *apptest.Cluster) stock {
	t.Helper()
	s := stock{Consumer: c.Local()}
	s.Post("/api/plans", `{"code": "pro", "name": "Pro", "duration": "P1Y", "max_activations": 2, "self_service": true,
		"entitlements": {"export": true}, "meters": {"renders": {"limit": 10}}}`).Is(t, http.StatusCreated)
	s.license = s.Create(t, `{"name": "Café Müller", "plan": "pro", "domain": "shop.example.com", "email": "it+keys@example.com",
		"reference": "1001", "metadata": {"note": "pays late"}}`)
	s.base = "/consumers/" + s.ID
	s.page = s.base + "/licenses/" + s.license.ID
	return s
}

func (s stock) routes() *strings.Replacer {
	return strings.NewReplacer("{consumer}", s.ID, "{license}", s.license.ID, "{plan}", "pro", "{token}", s.TokenID)
}

func TestEveryPageNeedsASession(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	stranger, garbled := newVisitor(t, c), newVisitor(t, c)
	garbled.setSession(t, "nonsense")
	guarded(t, stocked(t, c).routes(), func(method, path string) {
		for _, v := range []visitor{stranger, garbled} {
			assert.Regexp(t, "^/admin/login", v.do(t, method, path, nil).location, "%s %s", method, path)
		}
	})
}

func TestATokenSeesNoOtherConsumer(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	mine, theirs := stocked(t, c), stocked(t, c)
	v := signedInWith(t, c, mine.Token)
	guarded(t, theirs.routes(), func(method, path string) {
		switch got := v.do(t, method, path, url.Values{"confirmed": {"yes"}}); {
		case path == "/":
			assert.Equal(t, "/admin"+mine.base+"/home", got.location)
		case strings.HasPrefix(path, theirs.base):
			assert.Equal(t, http.StatusNotFound, got.status, "%s %s", method, path)
		default:
			assert.Equal(t, http.StatusForbidden, got.status, "%s %s", method, path)
		}
	})
	assert.Equal(t, http.StatusNotFound, v.get(t, mine.base+"/licenses/"+theirs.license.ID).status)
	assert.Contains(t, v.submit(t, v.get(t, mine.base+"/home"), "/licenses", "q", theirs.license.Key).html, "No licenses match")
}

func TestATokenDoesOnlyWhatItsAbilitiesAllow(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	reader, _ := c.AddToken(t, s.Consumer, `{"abilities": ["licenses:read"]}`)
	writer, _ := c.AddToken(t, s.Consumer, `{"abilities": ["licenses:write"]}`)
	reading, writing := signedInWith(t, c, reader.Secret), signedInWith(t, c, writer.Secret)
	guarded(t, s.routes(), func(method, path string) {
		if method == http.MethodPost && !regexp.MustCompile(`/(licenses|check|reveal|certificate|events|operations)$`).MatchString(path) {
			assert.Equal(t, http.StatusForbidden, reading.do(t, method, path, nil).status, path)
		}
		assert.NotContains(t, writing.do(t, method, path, url.Values{"until": {"bad"}, "email": {"bad"}}).html, "Café", "%s %s", method, path)
	})
	assert.Equal(t, 2, reading.get(t, s.page).find("main button").Length(), "only Show and Check are offered")
}

func TestBadInputIsNeverAServerError(t *testing.T) {
	t.Parallel()
	for _, bad := range []string{"nonsense", "\x00", "\xff", "-1", "9223372036854775807"} {
		t.Run(fmt.Sprintf("%q", bad), func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t)
			c.Admin.Patch(c.Admin.Path(), `{"rate_limit_per_minute": 100000}`).Is(t, http.StatusOK)
			v, s := signedIn(t, c), stocked(t, c)
			guarded(t, s.routes(), func(method, path string) {
				if method != http.MethodGet {
					return
				}
				shown := v.get(t, path)
				names := append(shown.names("main form:not([method])"), "cursor", "from", "search", "q", "window", "route", "format")
				slices.Sort(names)
				for _, name := range slices.Compact(names) {
					assert.Less(t, v.get(t, path+"?"+url.Values{name: {bad}}.Encode()).status, 500, "%s with %s=%q", path, name, bad)
				}
				current := shown
				for _, form := range shown.find("main form[method=post]").EachIter() {
					action := form.AttrOr("action", "")
					fields := shown.names(`form[action="` + action + `"]`)
					for _, name := range fields {
						typed := []string{name, bad}
						if name != "name" && slices.Contains(fields, "name") { // or the form is refused for lacking one
							typed = append(typed, "name", "With a bad "+name)
						}
						status := v.submit(t, current, action, typed...).status
						assert.Less(t, status, 500, "%s with %s=%q", action, name, bad)
						if status != http.StatusUnprocessableEntity { // something may have changed
							current = v.get(t, path)
						}
					}
				}
			})
			odd := url.PathEscape(bad)
			guarded(t, strings.NewReplacer("{consumer}", s.ID, "{license}", "lic_"+odd, "{plan}", odd, "{token}", odd, "{upload}", odd), func(method, path string) {
				assert.Less(t, v.do(t, method, path, nil).status, 500, "%s %s", method, path)
			})
		})
	}
}

// names returns those of the fields that are typed into the forms which match.
func (p page) names(forms string) (names []string) {
	for _, control := range p.find(forms).Find("input:not([type=hidden], [type=file], [name=code]), select, textarea").EachIter() {
		names = append(names, control.AttrOr("name", ""))
	}
	return slices.Compact(names) // checkboxes share theirs
}
