package dashboard_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/license"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/apptest"
)

// inSentences returns a key as customers write it.
func inSentences(key string) []string {
	return []string{"Hi, my key is " + strings.ToLower(strings.ReplaceAll(key, "-", " ")) + " and it says no seats left", "Key:" + key, key + " does not work"}
}

func TestSearchFindsAKeyInASentenceAndPartsOnlyInItsConsumer(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, other := stocked(t, c), c.Local()
	s.Create(t, `{"name": "Another"}`)
	s.Post(s.license.Path()+"/activations", `{"fingerprint": "pc-7731", "label": "Jörg’s Straßen-Laptop"}`).Is(t, http.StatusCreated)
	v, end := signedIn(t, c), license.KeyEnd(s.license.Key)
	home, theirs := v.get(t, s.base+"/home"), v.get(t, "/consumers/"+other.ID+"/licenses")

	for _, typed := range append(inSentences(s.license.Key), "About "+s.license.ID+", please.") {
		assert.Equal(t, "Café Müller", v.submit(t, home, "/licenses", "q", typed).text("h1"), typed)
		assert.Equal(t, "No licenses match.", v.submit(t, theirs, "/licenses", "q", typed).text("tbody"), typed)
	}
	for typed, by := range map[string]string{
		"…" + end: "end of key", strings.ToLower(s.license.Key[18:]): "end of key", "My key ends in " + end + ".": "end of key",
		"it+keys@": "email", "shop.exam": "domain", "jorg's strassen": "seat label",
		"Muller": "name", "MUELLER": "name", "cafe  mu\u0308ller": "name", `From: "Müller, Café" <private@web.example>`: "name",
		"I paid order #1001 last week": "reference", "It fails on pc-7731, why?": "seat", "Our site shop.example.com is down": "domain",
	} {
		found := v.submit(t, home, "/licenses", "q", typed)
		assert.Equal(t, "Café Müller", found.text("tbody a"), typed)
		assert.Equal(t, by, found.text(`[data-label="Found by"]`), typed)
		assert.Equal(t, "No licenses match.", v.submit(t, theirs, "/licenses", "q", typed).text("tbody"), typed)
	}
	for _, typed := range []string{".*", "%", `\`, "(", "[a-z]", "\u0301", "…---", strings.Repeat("ﷺ", 255), strings.Repeat("ue", 127)} {
		assert.Equal(t, "No licenses match.", v.submit(t, home, "/licenses", "q", typed).text("tbody"), typed)
		for _, list := range []string{"/events", "/operations"} {
			assert.Empty(t, v.submit(t, v.get(t, list), list, "q", typed).text("table span.id, [role=alert]"), typed)
		}
	}
}

func TestATextThatIsTooLongIsNotSaidToMatchNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	refused := v.submit(t, v.get(t, "/consumers/"+c.Local().ID+"/licenses"), "/licenses", "q", strings.Repeat("x", license.MaxSearch+1))
	assert.Contains(t, refused.text(".error"), "4,096 characters")
	assert.Equal(t, "Nothing was searched for.", refused.text("tbody"))
}

func TestSearchFindsPartsAtAnOutsideProvider(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, onKeygen := signedIn(t, c), c.Keygen()
	for fields, shop := range map[string]apptest.Consumer{`"domain": "a.example.com"`: c.Statamic(), `"plan": "` + onKeygen.Policy.ID + `"`: onKeygen.Consumer} {
		key := shop.Create(t, `{"name": "Müller", "email": "joerg@example.org", `+fields+`}`).Key
		home := v.get(t, "/consumers/"+shop.ID+"/home")
		for _, typed := range inSentences(key)[1:] {
			assert.Equal(t, "Müller", v.submit(t, home, "/licenses", "q", typed).text("h1"), typed)
		}
		for _, typed := range []string{"muller", "joerg@", "…" + license.KeyEnd(key)} {
			assert.Equal(t, "Müller", v.submit(t, home, "/licenses", "q", typed).text("tbody a"), typed)
		}
		assert.Equal(t, "No licenses match.", v.submit(t, home, "/licenses", "q", "nobody").text("tbody"))
	}
}

func TestASearchForAPartStopsSaysSoAndMissesNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	shop.Create(t, `{"name": "Old needle"}`)
	shop.Create(t, `{"name": "New needle"}`)
	c.Exec(t, `UPDATE licenses SET seats = $1 WHERE name = 'New needle'`, local.MaxSifted)
	list := "/consumers/" + shop.ID + "/licenses"
	first := v.get(t, list+"?q=needle")
	assert.Equal(t, "New needle", first.text("tbody a"))
	rest := v.get(t, list+first.find(".notice a").AttrOr("href", ""))
	assert.Equal(t, "Old needle", rest.text("tbody a"))
	assert.Empty(t, rest.text(".notice"))
}

func TestThePortalTakesAKeyInASentence(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, v := stocked(t, c), customer(t, c)
	door := v.get(t, "/"+s.ID)
	for _, typed := range inSentences(s.license.Key) {
		assert.Contains(t, v.submit(t, door, s.ID, "key", typed).text("main"), "0 of 2 in use", typed)
	}
	for _, typed := range []string{"…" + license.KeyEnd(s.license.Key), s.license.Key[6:], "It is " + s.license.ID, "it+keys@example.com"} {
		assert.Contains(t, v.submit(t, door, s.ID, "key", typed).text(".error"), "not the key", typed)
	}
}

func TestEachKeyInASentenceCountsAsAGuess(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=2")
	s, v := stocked(t, c), customer(t, c)
	typed := fmt.Sprintf("Is it WRONG-KEY-2222-2222-2222-2222, or WRONG-KEY-3333-3333-3333-3333, or %s?", "IMPORTED-1")
	c.Exec(t, `UPDATE licenses SET key = 'IMPORTED-1'`)
	assert.Equal(t, http.StatusTooManyRequests, v.submit(t, v.get(t, "/"+s.ID), s.ID, "key", typed).status)
}

func TestEventsAreFoundByALaterNameAndAnyFormOfADomain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	made := shop.Create(t, `{"name": "Before", "email": "jo@example.org", "domain": "bücher.example"}`)
	shop.Patch(made.Path(), `{"name": "Müller"}`).Is(t, http.StatusOK)
	shop.Issue(t, "else.example.com")
	all := v.get(t, "/events")
	for _, typed := range []string{
		"muller", "before", "bücher.example", "https://www.BÜCHER.example/a", "xn--bcher-kva.example", "See " + made.ID + ".",
		"What happened to bücher.example?", "Jo <jo@example.org>",
	} {
		found := v.submit(t, all, "/events", "q", typed)
		assert.Equal(t, 2, found.find("td.whole").Length(), typed)
		assert.Equal(t, 2, strings.Count(found.text("table span.id"), made.ID), typed)
	}

	widened := v.submit(t, all, "/events", "q", made.ID, "type", "license.deleted", "to", "2020-01-01")
	assert.Equal(t, 2, widened.find("td.whole").Length())
	assert.Contains(t, widened.text("[role=status]"), "cleared")
	assert.Zero(t, v.submit(t, all, "/events", "q", "muller", "type", "license.deleted").find("td.whole").Length(), "a name keeps its filters")
}

func TestAnOperationIsFoundByItsKeyAndByARetry(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop, other := signedIn(t, c), c.Statamic(), c.Statamic()
	c.Admin.Patch(shop.Path(), `{"name": "Bücher Shop"}`).Is(t, http.StatusOK)
	create := func() string {
		return shop.Keyed("Order/77").Post("/api/licenses", `{"name": "Shop", "domain": "shop.example.com"}`).Is(t, http.StatusCreated).RequestID()
	}
	first, retry := create(), create()
	op := apptest.Data[[]apptest.Operation](t, shop.Get("/api/operations"))[0]
	other.Issue(t, "other.example.com")
	c.AwaitCount(t, 1, "requests WHERE id = $1", retry)

	all, stranger := v.get(t, "/operations"), signedInWith(t, c, other.Token)
	theirs := stranger.get(t, "/consumers/"+other.ID+"/operations")
	for _, typed := range []string{"Order/77", `Idempotency-Key: "Order/77"`, "We sent Idempotency-Key: Order/77, twice", op.ID, first, strings.Repeat("It failed. ", 30) + "X-Request-Id: " + retry} {
		for _, status := range []string{"", "failed"} {
			assert.Equal(t, op.ID, v.submit(t, all, "/operations", "q", typed, "status", status).text("table span.id"), typed)
			assert.Empty(t, stranger.submit(t, theirs, "/operations", "q", typed, "status", status).text("table span.id"), typed)
		}
	}
	assert.Empty(t, v.submit(t, all, "/operations", "q", "shop.example.com", "status", "failed").text("table span.id"), "a domain keeps its filters")

	assert.Equal(t, op.ID, v.submit(t, all, "/operations", "q", "Buying shop.example.com failed.").text("table span.id"))

	const name = "BUCHER shop"
	requests := v.get(t, "/requests")
	assert.Equal(t, retry, v.submit(t, requests, "/requests", "q", retry, "status", "500").text("table span.id"))
	assert.Contains(t, v.submit(t, requests, "/requests", "q", name).text("table span.id"), retry)
	assert.Equal(t, op.ID, v.submit(t, all, "/operations", "q", name).text("table span.id"))
	assert.Contains(t, v.submit(t, v.get(t, "/consumers"), "/search", "q", name).text("main"), "Bücher Shop")
}
