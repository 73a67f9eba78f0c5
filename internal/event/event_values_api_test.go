package event_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// valuedEvent is an event with its old and new values as they were sent.
type valuedEvent struct {
	Actor jsontext.Value
	Data  struct {
		Name, Reference, Email  string
		Domains, Changed        []string
		Metadata, Before, After jsontext.Value
	}
}

// lastEvent returns a consumer's newest event of a type.
func lastEvent(t *testing.T, of apptest.Consumer, eventType string) valuedEvent {
	t.Helper()
	all := apptest.Data[[]valuedEvent](t, of.Get(events+"?per_page=100&type="+eventType))
	require.NotEmpty(t, all, eventType)
	return all[len(all)-1]
}

func (e valuedEvent) went(t *testing.T, before, after string) {
	t.Helper()
	assert.JSONEq(t, before, string(e.Data.Before))
	assert.JSONEq(t, after, string(e.Data.After))
}

func TestAPatchIsUndoneFromItsEvent(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, platform := c.Local(), c.Statamic()
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "duration": "P1Y", "grace": "P3D"}`).Is(t, 201)
	vendor.Post("/api/plans", `{"code": "lite", "name": "Lite", "duration": "P1M"}`).Is(t, 201)
	own := vendor.Create(t, `{"name": "Acme", "plan": "pro", "max_activations": 5, "metadata": {"n": 12345678901234567890}}`)
	site := platform.Create(t, `{"name": "Acme", "domain": "acme.example.com", "reference": "client-1"}`)

	for _, tc := range []struct {
		by                     apptest.Consumer
		path, event, overwrite string
	}{
		{vendor, own.Path(), "license.updated", `{"name": "Oops", "domain": "oops.example.com", "plan": "lite", "max_activations": null, "metadata": null,
			"email": "jo@example.com", "entitlements": {"sso": true}, "meters": {"calls": {"limit": 3}}, "updates_until": "2040-01-01T00:00:00+02:00"}`},
		{vendor, "/api/plans/pro", "plan.updated", `{"name": "Oops", "duration": null, "self_service": true, "max_activations": 2, "free_hosts": ["*.test"]}`},
		{platform, site.Path(), "license.updated", `{"name": "Oops", "domain": "oops.example.com", "reference": null, "metadata": {"a": 1}}`},
		{platform, site.Path(), "license.updated", `{"reference": "client-2", "email": "jo@example.com"}`},
	} {
		read := func() string { return string(apptest.Data[jsontext.Value](t, tc.by.Get(tc.path))) }
		original := read()
		tc.by.Patch(tc.path, tc.overwrite).Is(t, 200)
		require.NotEqual(t, original, read())
		mistake := lastEvent(t, tc.by, tc.event).Data
		tc.by.Patch(tc.path, string(mistake.Before)).Is(t, 200)
		assert.JSONEq(t, original, read())
		lastEvent(t, tc.by, tc.event).went(t, string(mistake.After), string(mistake.Before))
	}
}

func TestEveryUpdateHasItsValuesAndNoSecret(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, platform := c.Local(), c.Statamic()
	l := vendor.Create(t, `{"name": "Acme", "expires_at": "2090-01-01T00:00:00Z"}`)
	vendor.Post(l.Path()+"/renew", `{"by": "P1Y"}`).Is(t, 200)
	lastEvent(t, vendor, "license.renewed").went(t, `{"expires_at": "2090-01-01T00:00:00Z"}`, `{"expires_at": "2091-01-01T00:00:00Z"}`)
	vendor.Post(l.Path()+"/suspend", "").Is(t, 200)
	lastEvent(t, vendor, "license.suspended").went(t, `{"suspended": false}`, `{"suspended": true}`)
	rotated := apptest.Data[apptest.License](t, vendor.Post(l.Path()+"/rotate", ""))
	assert.Empty(t, lastEvent(t, vendor, "license.rotated").Data.After)

	hook := c.AddWebhook(t, vendor, apptest.Listen(t, nil), "license.deleted")
	c.Admin.Patch(vendor.Path()+"/webhooks/"+hook.ID, `{"active": false}`).Is(t, 200)
	lastEvent(t, vendor, "webhook.disabled").went(t, `{"active": true}`, `{"active": false}`)

	c.Admin.Patch(platform.Path(), `{"max_licenses": 7}`).Is(t, 200)
	lastEvent(t, platform, "consumer.updated").went(t, `{"max_licenses": null}`, `{"max_licenses": 7}`)
	for _, step := range [][2]string{{`{}`, `{"rate": 5}`}, {`{"rate": 5}`, `{"breaker": {"probes": 2}}`}} {
		c.Admin.Do("PUT", platform.Path()+"/provider-settings", step[1]).Is(t, 200)
		lastEvent(t, platform, "consumer.updated").went(t, `{"provider_settings": `+step[0]+`}`, `{"provider_settings": `+step[1]+`}`)
	}
	c.Admin.Patch(platform.Path(), `{"provider": {"token": "a-new-secret"}}`).Is(t, 200)
	replaced := lastEvent(t, platform, "consumer.updated").Data
	assert.Equal(t, []string{"provider"}, replaced.Changed)
	assert.NotEqual(t, replaced.Before, replaced.After)

	for _, secret := range []string{l.Key, rotated.Key, platform.Account, "a-new-secret", hook.Secret} {
		assert.Zero(t, c.Count(t, `events e WHERE strpos(e::text, $1) > 0`, secret))
	}
}

func TestDeepStoredMetadataCanBeReplacedAndIsKeptInTheEvent(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, deep := c.Local(), `{"a":`+strings.Repeat("[", 8100)+strings.Repeat("]", 8100)+`}`
	l := vendor.Issue(t, apptest.OrderedDomain)
	c.Exec(t, `UPDATE licenses SET metadata = $1`, []byte(deep))
	vendor.Patch(l.Path(), `{"metadata": null}`).Is(t, 200)
	assert.Equal(t, `{"metadata":`+deep+`}`, string(lastEvent(t, vendor, "license.updated").Data.Before))
}

func TestDriftHasItsValuesAndTheNextUpdateStartsFromThem(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms", "SYNC_EVERY=40ms")
	shop := c.Statamic()
	l, trail := shop.Create(t, `{"name": "Ours", "domain": "shop.example.com"}`), shop.Follow(t, events)
	apptest.DriftAfterSyncs(t, c, shop, trail)
	site := c.Sim.Sites(shop.Account)[0]
	site.Name = "By hand"
	c.Sim.Replace(shop.Account, site)
	apptest.DriftAfterSyncs(t, c, shop, trail)
	lastEvent(t, shop, "license.changed").went(t, `{"name": "Ours"}`, `{"name": "By hand"}`)

	shop.Patch(l.Path(), `{"name": "Ours again"}`).Is(t, 200)
	lastEvent(t, shop, "license.updated").went(t, `{"name": "By hand"}`, `{"name": "Ours again"}`)
}

func TestAnOldValueThatKeywardNeverSawIsLeftOut(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	shop.Patch(licenses+"/"+apptest.AddSites(c, shop, 1)[0].Key, `{"name": "Ours", "reference": "client-1"}`).Is(t, 200)
	lastEvent(t, shop, "license.updated").went(t, `{"reference": null}`, `{"name": "Ours", "reference": "client-1"}`)
}

func TestWhoeverBoughtOrTaggedASiteHearsOfANeighboursWrite(t *testing.T) {
	t.Parallel()
	c, buyer := apptest.StartJournal(t)
	tagger, writer, bystander := c.StatamicWith(buyer.Account), c.StatamicWith(buyer.Account), c.StatamicWith(buyer.Account)
	l := buyer.Create(t, `{"name": "Bakery", "domain": "bakery.example.com"}`)
	tagger.Patch(l.Path(), `{"reference": "tagger-ref", "email": "tagger@example.com", "metadata": {"of": "tagger"}}`).Is(t, 200)
	c.AddWebhook(t, tagger, apptest.Listen(t, nil), "license.deleted")
	quiet := bystander.Follow(t, events)

	writer.Patch(l.Path(), `{"name": "Cafe", "reference": "writer-ref"}`).Is(t, 200)
	for _, neighbour := range []apptest.Consumer{buyer, tagger} {
		e := lastEvent(t, neighbour, "license.updated")
		e.went(t, `{"name": "Bakery"}`, `{"name": "Cafe"}`)
		assert.Equal(t, []string{"name"}, e.Data.Changed)
	}

	c.Exec(t, `DELETE FROM operations WHERE kind = 'create'`) // as after 30 days
	writer.Delete(l.Path()).Is(t, 204)
	assert.Zero(t, c.Count(t, "tags"))
	assert.Equal(t, "Cafe", lastEvent(t, buyer, "license.deleted").Data.Name)
	assert.Equal(t, "writer-ref", lastEvent(t, writer, "license.deleted").Data.Reference)
	e := lastEvent(t, tagger, "license.deleted")
	assert.JSONEq(t, `{"type": "other_consumer"}`, string(e.Actor))
	assert.Equal(t, []string{"tagger-ref", "tagger@example.com", `{"of":"tagger"}`}, []string{e.Data.Reference, e.Data.Email, string(e.Data.Metadata)})
	c.AwaitCount(t, 1, "webhook_attempts")

	assert.Empty(t, quiet.News(t))
	assert.NotContains(t, string(writer.Get(events).Body), "tagger")
	for _, private := range []string{"writer-ref", writer.ID, writer.Name, "operation_id"} {
		assert.NotContains(t, string(tagger.Get(events).Body), private)
	}
}

func TestNeighboursCostNoStatements(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	alone, shared := shop.Issue(t, "alone.example.com"), shop.Issue(t, "shared.example.com")
	for range 3 {
		c.StatamicWith(shop.Account).Patch(shared.Path(), `{"reference": "mine"}`).Is(t, 200)
	}
	cost := func(l apptest.License) int {
		return len(c.Replica.Statements(func() { shop.Delete(l.Path()).Is(t, 204) }))
	}
	assert.Equal(t, cost(alone), cost(shared))
	assert.Equal(t, 5, c.Count(t, `events WHERE type = 'license.deleted'`))
}

func TestTagsOfASiteThatWasAlreadyGoneStayInTheTrail(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	l := shop.Create(t, `{"name": "Bakery", "domain": "bakery.example.com", "reference": "client-1"}`)
	c.Sim.Remove(shop.Account, l.Key)
	shop.Delete(l.Path()).Is(t, 204)
	lastEvent(t, shop, "license.updated").went(t, `{"reference": "client-1"}`, `{"reference": null}`)
}

func TestOnlyAdminsSeeWhomAnOpenedBreakerStops(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers()...)
	shop, elsewhere := c.Statamic(), c.Statamic()
	neighbour := c.StatamicWith(shop.Account)
	apptest.FailAll(c, statamicsim.Fault{Status: 500})
	for range 2 {
		shop.Get(licenses).Is(t, 502)
	}
	c.AwaitCount(t, 1, `events WHERE type = 'breaker.opened'`)

	opened := string(c.Admin.Get(allEvents + "?type=breaker.opened").Body)
	for _, want := range []string{shop.ID, shop.Name, neighbour.ID, `"cause":"failure_rate"`, `"consumer_count":2`} {
		assert.Contains(t, opened, want)
	}
	assert.NotContains(t, opened, elsewhere.ID)
	assert.NotContains(t, string(shop.Get(events).Body), neighbour.ID)
}
