package dashboard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestHistoryShowsOldAndNewValuesInBoundedSpace(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	long := strings.Repeat("é", 4000)
	l := shop.Create(t, `{"name": "Acme", "expires_at": "2090-01-01T00:00:00Z", "metadata": {"notes": "`+long+`", "tier": 1}}`)
	shop.Patch(l.Path(), `{"name": "<b>New</b>", "expires_at": null, "metadata": {"notes": "`+long+`", "tier": 2}}`).Is(t, 200)
	deep := strings.Repeat("[", 8100) + strings.Repeat("]", 8100)
	c.Exec(t, `INSERT INTO events (id, type, consumer_id, subject_id, actor, details)
		SELECT 'evt_' || md5(d), t, $1, $2, '{"type": "other_consumer"}', d::json FROM unnest($3::text[], $4::text[]) e (t, d)`, shop.ID, l.ID,
		[]string{"license.updated", "license.updated", "breaker.opened"}, []string{
			`{"changed": ["max_activations", "name"]}`,
			`{"changed": ["metadata"], "before": {"metadata": {"a": ` + deep + `}}, "after": {"metadata": {"a": "` + strings.Repeat("x", 64<<10) + `"}}}`,
			`{"cause": "slow_rate", "consumers": [{"id": "con_1", "name": "Shop"}], "consumer_count": 3}`,
		})

	table := v.get(t, "/events?subject_id="+l.ID).text("table")
	for _, want := range []string{
		"changed name from “Acme” to “<b>New</b>”", "changed expires at from 2090-01-01 00:00:00 UTC to none",
		`changed metadata from {…,"tier":1} to {…,"tier":2}`, "(changed max activations, name)", "[[[… to ",
		"too many calls were slow; affects Shop and 2 more", "Another consumer of the account",
	} {
		assert.Contains(t, table, want)
	}
	assert.Less(t, len(table), 4000)
}
