package remote_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/license"
	"keyward/internal/testkit/apptest"
)

// tagged is an outside provider's license.
type tagged struct {
	apptest.License
	Reference, Email string
	Metadata         struct{ Tier string }
}

func TestTagsBelongToTheirConsumerAndNeverLeaveKeyward(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	other, neighbour := c.AddReplica(), c.StatamicWith(shop.Account)
	find := func(reader apptest.Client, query string) []tagged {
		return apptest.Data[[]tagged](t, reader.On(other).Get(licenses+query))
	}
	shop.Issue(t, "plain.example.com")
	c.Sim.Script("POST", apptest.FailAfterCommit)
	l := apptest.Data[tagged](t, shop.Post(licenses,
		`{"name": "Bakery", "domain": "www.example.com", "reference": "client-7", "email": "Åsa@example.com", "metadata": {"tier": "gold"}}`))
	assert.Equal(t, []string{"client-7", "Åsa@example.com", "gold"}, []string{l.Reference, l.Email, l.Metadata.Tier}, "after a lost reply")
	for _, query := range []string{"?reference=client-7", "?email=%C3%A5sa@EXAMPLE.com", "?q=BAKE", "?q=client", "?production_domain=example.com&q=bak"} {
		assert.Equal(t, []tagged{l}, find(shop.Client, query), query)
	}
	assert.Empty(t, find(shop.Client, "?reference=client-7&email=other@example.com"))
	assert.Empty(t, find(neighbour.Client, "?reference=client-7"))
	assert.Empty(t, apptest.Data[tagged](t, neighbour.On(other).Get(l.Path())).Reference)
	c.Statamic().Delete(licenses+"/"+l.Key).Is(t, 204) // which its own account does not have
	assert.Equal(t, 1, c.Count(t, "tags"))
	find(shop.Client, "")
	assert.Empty(t, other.Statements(func() { find(shop.Client, "") }))

	calls, trail := c.Sim.Calls(""), shop.Follow(t, events)
	c.Provider.Cut()
	shop.Patch(l.Path(), `{"reference": "client-8", "email": null}`).Is(t, 200)
	l.Reference, l.Email = "client-8", ""
	assert.Equal(t, []tagged{l}, find(shop.Client, "?reference=client-8"))
	changed := apptest.OnlyEvent(t, trail, "license.updated").Data
	assert.Equal(t, "client-8", changed.Reference)
	assert.Equal(t, []string{"email", "reference"}, changed.Changed)
	c.Provider.Restore()
	assert.Equal(t, calls, c.Sim.Calls(""))

	c.Sim.Add("new-token", c.Sim.Sites(shop.Account)...)
	c.Admin.Patch(shop.Path(), `{"provider": {"token": "new-token"}}`).Is(t, 200)
	assert.Equal(t, "client-8", apptest.Data[tagged](t, shop.Patch(l.Path(), `{"domain": "moved.example.com"}`)).Reference)
	assert.Zero(t, c.Provider.Count("client-")+c.Provider.Count("gold"))
	assert.Equal(t, 1, c.Provider.Count(`"domains":["moved.example.com"]`))
}

func TestMetadataPastTheCacheIsStillServedWhole(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	var ids []string
	for _, site := range apptest.AddSites(c, shop, 600) {
		ids = append(ids, license.DeriveID(site.Key))
	}
	c.Exec(t, `INSERT INTO tags SELECT id, $1, '', now(), '', now(), json_build_object('tier', repeat('x', 16000)), now() FROM unnest($2::text[]) id`, shop.ID, ids)
	page := shop.Get(licenses + "?per_page=60")
	found := apptest.Data[[]tagged](t, page)
	assert.Len(t, found, 60)
	assert.Equal(t, 600, page.Meta(t).Total)
	for _, l := range append(found, apptest.Data[tagged](t, shop.Get(licenses+"/"+slices.Max(ids)))) {
		assert.Len(t, l.Metadata.Tier, 16000)
	}
}

func TestLicensesWithoutAReferenceCanBeListed(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		names := func(query string) (found []string) {
			for _, l := range apptest.Data[[]apptest.License](t, shop.Get(licenses+query)) {
				found = append(found, l.Name)
			}
			return found
		}
		shop.Create(t, `{"name": "Paid", "domain": "paid.example.com", "reference": "client-1"}`)
		shop.Create(t, `{"name": "Bare", "domain": "bare.example.com"}`)
		left := shop.Create(t, `{"name": "Left", "domain": "left.example.com", "reference": "client-2", "email": "left@example.com"}`)
		shop.Patch(left.Path(), `{"reference": null}`).Is(t, 200)

		assert.ElementsMatch(t, []string{"Bare", "Left"}, names("?has_reference=false"))
		assert.Equal(t, []string{"Paid"}, names("?has_reference=true"))
		assert.Equal(t, []string{"Bare"}, names("?has_reference=false&q=a&domain=bare.example.com"))
		assert.Equal(t, []string{"Left"}, names("?has_reference=false&email=left@example.com"))
		assert.Empty(t, names("?has_reference=false&reference=client-1"))
		assert.Contains(t, shop.Get(licenses+"?has_reference=maybe").Fails(t, 422, "validation_failed").Errors, "has_reference")
	})
}
