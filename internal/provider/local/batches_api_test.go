package local_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestRequestsThatShareABatch(t *testing.T) {
	t.Parallel()
	use := func(client apptest.Client, l sold, amount int) apptest.Answer {
		return client.Post(l.Path()+"/usage", fmt.Sprintf(`{"meter": "calls", "amount": %d}`, amount))
	}
	type reading struct {
		Used int `json:"used"`
	}
	asVendors(t, map[string]func(*testing.T, vendor){
		"each use is counted once, and is told its own count": func(t *testing.T, v vendor) {
			v.plan(t, "api", `"meters": {"calls": {"limit": 1000}}`)
			l, _ := v.sell(t, `"plan": "api"`)
			use(v.Client, l, 1).Is(t, 200)
			const uses = 60
			amount := func(i int) int { return 1 + i%3 }
			answers := make([]apptest.Answer, uses)
			v.race(uses, func(i int, r *apptest.Replica) apptest.Answer {
				answers[i] = use(v.On(r), l, amount(i))
				return answers[i]
			})

			// Each use took the units just below its count, and together they took each unit once.
			var taken, want []int
			for i, a := range answers {
				used := apptest.Data[reading](t, a).Used
				for unit := range amount(i) {
					taken = append(taken, used-unit)
					want = append(want, len(want)+2)
				}
			}
			slices.Sort(taken)
			assert.Equal(t, want, taken)
			assert.Equal(t, 1+len(want), apptest.Data[reading](t, use(v.Client, l, 0)).Used)
		},
		"each request gets its own license and seat": func(t *testing.T, v vendor) {
			v.plan(t, "floating", `"max_activations": 3, "seat_lease": "PT10M"`)
			var all []sold
			for i := range 8 {
				l, software := v.sell(t, `"plan": "floating"`)
				software.As(strconv.Itoa(i)).Activate().Is(t, 200)
				all = append(all, l)
			}
			answers := make([]apptest.Answer, 4*len(all))
			v.race(len(answers), func(i int, r *apptest.Replica) apptest.Answer {
				l := all[i/4]
				software := v.cluster.Software(v.Consumer, l.Key).On(r)
				answers[i] = []func() apptest.Answer{
					func() apptest.Answer { return v.On(r).Get(l.Path()) },
					func() apptest.Answer { return v.On(r).Get(licenses + "/caf%C3%A9%FF") },
					software.As(strconv.Itoa(i / 4)).Heartbeat,
					software.As("stranger").Heartbeat,
				}[i%4]()
				return answers[i]
			})
			for i, l := range all {
				assert.Equal(t, l.Key, apptest.Data[sold](t, answers[4*i]).Key)
				answers[4*i+1].Fails(t, 404, "not_found")
				assert.Equal(t, fmt.Sprintf(`"%d"`, i), part(t, answers[4*i+2], "fingerprint"))
				answers[4*i+3].Fails(t, 422, "license_invalid")
			}
		},
		"no license shows the terms of another": func(t *testing.T, v vendor) {
			v.plan(t, "rich", `"product": "shop", "entitlements": {"pro": true}, "meters": {"calls": {"limit": 1000}}`)
			var asks []func(*apptest.Replica) apptest.Answer
			for i, terms := range []string{
				`"plan": "rich", "entitlements": {"users": 5}, "domains": ["a.example", "b.example"], "expires_at": "2040-01-01T00:00:00Z"`,
				`"plan": "rich", "entitlements": {"sites": 2}, "domains": ["c.example"], "expires_at": "2041-01-01T00:00:00Z"`,
				`"meters": {"calls": {"limit": 7}, "mails": {"limit": 9}}, "max_activations": 2, "metadata": {"order": 1}`,
				`"meters": {"calls": {"limit": 8}}, "max_activations": 3, "metadata": {"cart": 2}, "grace": "P3D"`,
				`"email": "bare@example.com"`,
			} {
				l, software := v.sell(t, terms)
				use(v.Client, l, 1+i)
				asks = append(asks,
					func(r *apptest.Replica) apptest.Answer { return v.On(r).Get(l.Path()) },
					func(r *apptest.Replica) apptest.Answer { return software.On(r).Post("/api/validate") })
			}
			answers := make([]apptest.Answer, 10*len(asks))
			v.race(len(answers), func(i int, r *apptest.Replica) apptest.Answer {
				answers[i] = asks[i%len(asks)](r)
				return answers[i]
			})
			for i, a := range answers {
				assert.JSONEq(t, string(asks[i%len(asks)](v.other).Is(t, 200).Body), string(a.Body))
			}
		},
		"a locked row delays only its own request": func(t *testing.T, v vendor) {
			v.plan(t, "both", `"max_activations": 1, "seat_lease": "PT10M", "meters": {"calls": {"limit": 1000}}`)
			locked, stuck := v.sell(t, `"plan": "both"`)
			free, running := v.sell(t, `"plan": "both"`)
			stuck.As("a").Activate().Is(t, 200)
			running.As("a").Activate().Is(t, 200)
			use(v.Client, locked, 1).Is(t, 200)
			use(v.Client, free, 1).Is(t, 200)

			held, err := v.cluster.DB.Begin(t.Context())
			require.NoError(t, err)
			defer func() { _ = held.Rollback(t.Context()) }() // If the test fails, the pool could not close otherwise.
			var holder int
			require.NoError(t, held.QueryRow(t.Context(), `SELECT pg_backend_pid() FROM activations JOIN meter_counts USING (license_id)
				WHERE license_id = $1 FOR UPDATE`, locked.ID).Scan(&holder))
			waiting := make(chan apptest.Answer, 2)
			go func() { waiting <- stuck.As("a").Heartbeat() }()
			go func() { waiting <- use(v.Client, locked, 1) }()
			// A batch's statement unnests its requests. If it waited, so would all of them.
			v.cluster.AwaitCount(t, 2, `pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid)) AND query NOT LIKE '%unnest%'`, holder)

			running.As("a").Heartbeat().Is(t, 200)
			use(v.Client, free, 1).Is(t, 200)
			assert.Empty(t, waiting)
			require.NoError(t, held.Rollback(t.Context()))
			apptest.Await(t, waiting).Is(t, 200)
			apptest.Await(t, waiting).Is(t, 200)
			assert.Equal(t, 2, apptest.Data[reading](t, use(v.Client, locked, 0)).Used)
		},
	})
}

func TestAnOddTimeInACountFailsNoBatch(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Exec(t, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = ''Europe/Berlin''', current_database()); END $$`)
	shop := c.Local()
	l := shop.Create(t, `{"name": "Old", "meters": {"calls": {"limit": 10}}}`)
	shop.Post(l.Path()+"/usage", `{"meter": "calls", "amount": 1}`).Is(t, 200)
	inBerlin := c.Software(shop, l.Key).On(c.AddReplica())
	for _, since := range []string{"0001-01-01 00:00:01Z", "1753-01-01Z", "10000-01-01Z"} {
		c.Exec(t, `UPDATE meter_counts SET since = $1::text::timestamptz`, since)
		assert.Equal(t, "valid", inBerlin.Verdict(t), since)
	}
	row := `{"licenses": [{"key": "future", "readings": {"calls": {"used": 1, "since": "2262-01-01T00:00:00Z"}}}]}`
	assert.Contains(t, string(shop.Post("/api/imports", row).Body), "since in the future")
}
