package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/event"
	"keyward/internal/testkit/apptest"
)

func TestTheTrailNamesTheTokenAfterItAndItsConsumerAreGone(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	made := shop.Issue(t, "shop.example.com")
	token, support := c.AddToken(t, shop, `{"name": "Support desk"}`)
	request := support.Post(made.Path()+"/suspend", `{"reason": "chargeback"}`).Is(t, 200).RequestID()
	c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)

	own := signedInWith(t, c, shop.Token).get(t, "/consumers/"+shop.ID+"/events")
	assert.Contains(t, own.text("table"), "Suspended shop.example.com (reason: chargeback)")
	for _, link := range own.find("main a").EachIter() {
		assert.Equal(t, "/admin/consumers/"+shop.ID+"/licenses/"+made.ID, link.AttrOr("href", ""))
	}

	shop.Delete(made.Path()).Is(t, 204)
	c.Admin.Delete(shop.Path()).Is(t, 204)
	p := v.get(t, "/events?type=license.suspended")
	assert.Contains(t, p.text("table"), "Support desk of "+shop.Name)
	assert.Equal(t, "/admin/requests?request_id="+request, p.find("table a").AttrOr("href", ""))
}

func TestEveryTypeOfEventIsToldInWords(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Exec(t, `INSERT INTO events (id, type, consumer_id, subject_id, actor, details)
		SELECT t, t, $1, 'it', '{"type": "system"}', '{}' FROM unnest($2::text[]) t`, c.Admin.ID, event.Types())
	cells := signedIn(t, c).get(t, "/events?subject_id=it").find("td.whole")
	require.Equal(t, len(event.Types()), cells.Length())
	cells.Find("small").Remove()
	assert.NotContains(t, cells.Text(), ".")
}

func TestEventsAreFoundByDateNameAndDomain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop, other := signedIn(t, c), c.Local(), c.Local()
	made := shop.Create(t, `{"name": "Tom & Jerry", "domain": "cartoon.example.com"}`)
	shop.Issue(t, "else.example.com")
	c.Exec(t, `UPDATE events SET created_at = '2024-05-06 23:59:59Z', details = (left(details::text, -1) || ', "metadata": {"a": "\u0000"}}')::json
		WHERE subject_id = $1`, made.ID)
	var id string
	require.NoError(t, c.DB.QueryRow(t.Context(), `SELECT id FROM events WHERE subject_id = $1`, made.ID).Scan(&id))
	all, stranger := v.get(t, "/events"), signedInWith(t, c, other.Token)
	theirs := stranger.get(t, "/consumers/"+other.ID+"/events?consumer_id="+shop.ID)

	for _, typed := range [][]string{
		{"q", "m & jer"}, {"q", "CARTOON.example"}, {"q", "https://www.cartoon.example.com/a"}, {"q", made.ID}, {"q", id},
		{"from", "2024-05-06", "to", "2024-05-06"}, {"to", "2024-05-07", "type", "license.created", "q", "tom"},
	} {
		assert.Equal(t, made.ID+id, v.submit(t, all, "/events", typed...).text("table span.id"), typed)
		assert.Empty(t, stranger.submit(t, theirs, "/events", typed...).text("table span.id"), typed)
	}
	assert.NotContains(t, v.get(t, "/events?from=2024-05-07").html, made.ID)
	assert.NotContains(t, v.get(t, "/events?to=2024-05-05").html, made.ID)
	assert.Contains(t, v.get(t, "/events?from=soon").text(".error"), "Must be a date")
}

func TestALongSearchStopsSaysSoAndMissesNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	// The needles lie on both sides of where the first page stops.
	c.Exec(t, `INSERT INTO events (id, position, created_at, type, consumer_id, subject_id, actor, details)
		SELECT 'evt_' || i, 1e6 - i, now() - i * interval '1 second', 'license.created', 'con_x', 'lic_x', '{"type": "system"}',
			json_build_object('name', CASE WHEN i IN ($1, $1 + 1) THEN 'needle ' || i - $1 ELSE 'hay' END)
		FROM generate_series(1, $1::int + 9) i`, event.MaxSifted)
	for _, dates := range []string{"", "&from=2020-01-01"} {
		first := v.get(t, "/events?consumer_id=con_x&q=needle"+dates)
		assert.Contains(t, first.text(".notice"), "stopped after 20,000 events")
		rest := v.get(t, "/events"+first.find(".notice a").AttrOr("href", ""))
		assert.Regexp(t, `^Issued needle 0 [^I]*Issued needle 1 [^I]*$`, first.text("td.whole")+" "+rest.text("td.whole"))
		assert.Empty(t, rest.text(".notice"))
	}
}

func TestAKeyInASearchReachesNoAddress(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	key := shop.Issue(t, "shop.example.com").Key
	for _, log := range []string{"/events", "/operations", "/requests", "/consumers/" + shop.ID + "/events"} {
		action, form := v.get(t, log).form(t, log, "q", key)
		sent := v.do(t, http.MethodPost, v.below(action), form)
		assert.NotContains(t, strings.ToUpper(sent.location), key)
		p := v.follow(t, sent)
		assert.Equal(t, key, p.find("[name=q]").AttrOr("value", ""))
		assert.Equal(t, 1, strings.Count(strings.ToUpper(p.html), key))
	}
	assert.NotContains(t, c.Logs(), key)
}

func TestTheRequestLogStartsWithClientsRequests(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	made := shop.Issue(t, "shop.example.com")
	shop.Post(made.Path()+"/suspend", "").Is(t, 200)
	refused := c.Software(shop, made.Key).As("laptop").Activate().Is(t, 422).RequestID()
	c.Software(shop, "NO-SUCH-KEY").As("laptop").Activate().Is(t, 422)
	swapped := c.Software(shop, shop.ID).As("laptop")
	swapped.Consumer = made.Key
	swapped.Activate().Is(t, 422)
	c.AwaitCount(t, 3, "requests WHERE route = '/api/activate'")
	assert.Equal(t, 2, c.Count(t, "requests WHERE route = '/api/activate' AND consumer_id = $1", shop.ID))
	assert.Equal(t, 1, c.Count(t, "requests WHERE route = '/api/activate' AND consumer_id = ''"))

	p := v.get(t, "/requests")
	assert.NotContains(t, p.text("table"), "/admin")
	assert.Contains(t, v.get(t, "/requests?all=yes").text("table"), "/admin/login")
	for _, typed := range []string{refused, shop.ID, shop.Name} {
		assert.Contains(t, v.submit(t, p, "/requests", "q", typed).text("table"), refused)
	}
}
