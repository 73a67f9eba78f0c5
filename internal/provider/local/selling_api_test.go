package local_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

const (
	licenses = "/api/licenses"
	plans    = "/api/plans"
	jwks     = "/.well-known/jwks.json"
)

// vendor writes to one replica, and its customers' software calls another.
type vendor struct {
	apptest.Consumer
	cluster *apptest.Cluster
	other   *apptest.Replica
}

// sold is a license of the built-in provider.
type sold struct {
	apptest.License
	Status         string     `json:"status"`
	Plan           string     `json:"plan"`
	Grace          string     `json:"grace"`
	InGrace        bool       `json:"in_grace"`
	ExpiresAt      *time.Time `json:"expires_at"`
	UpdatesUntil   *time.Time `json:"updates_until"`
	MaxActivations *int       `json:"max_activations"`
}

// asVendors runs each rule as a vendor of its own, all on one cluster.
func asVendors(t *testing.T, rules map[string]func(*testing.T, vendor), settings ...string) {
	t.Helper()
	c := apptest.Start(t, append(settings, "PUBLIC_RATE=100000")...)
	other := c.AddReplica()
	for name, rule := range rules {
		v := vendor{c.Local(), c, other}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rule(t, v)
		})
	}
}

func (v vendor) plan(t *testing.T, code, fields string) {
	t.Helper()
	v.Post(plans, fmt.Sprintf(`{"code": %q, "name": "A plan", %s}`, code, fields)).Is(t, 201)
}

func (v vendor) sell(t *testing.T, fields string) (sold, apptest.Software) {
	t.Helper()
	l := apptest.Data[sold](t, v.Post(licenses, `{"name": "A customer", `+fields+`}`).Is(t, 201))
	return l, v.cluster.Software(v.Consumer, l.Key).On(v.other)
}

func (v vendor) change(t *testing.T, l sold, body string) sold {
	t.Helper()
	return apptest.Data[sold](t, v.Patch(l.Path(), body))
}

// events counts the vendor's events of a type.
func (v vendor) events(t *testing.T, kind string) int {
	t.Helper()
	return v.cluster.Count(t, `events WHERE consumer_id = $1 AND type = $2`, v.ID, kind)
}

// race sends n requests at once, to both replicas, and counts their statuses.
func (v vendor) race(n int, send func(int, *apptest.Replica) apptest.Answer) map[int]int {
	answers := make([]apptest.Answer, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { answers[i] = send(i, []*apptest.Replica{v.cluster.Replica, v.other}[i%2]) })
	}
	all.Wait()
	statuses := map[int]int{}
	for _, a := range answers {
		statuses[a.Status]++
	}
	return statuses
}

// part returns one field of an answer's data, as JSON.
func part(t *testing.T, a apptest.Answer, name string) string {
	t.Helper()
	return string(apptest.Data[map[string]jsontext.Value](t, a)[name])
}

func fromNow(d time.Duration) string { return time.Now().Add(d).UTC().Format(`"` + time.RFC3339 + `"`) }

type planClaims struct {
	IssuedAt int64    `json:"iat"`
	Expiry   int64    `json:"exp"`
	Domains  []string `json:"domains"`
	Site     string   `json:"site"`
	Plan     string   `json:"plan"`
	Product  string   `json:"product"`
}

func certified(t *testing.T, s apptest.Software) (c planClaims) {
	t.Helper()
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(part(t, s.Certify(), "certificate"), ".")[1])
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(payload, &c))
	return c
}
