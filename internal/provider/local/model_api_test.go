package local_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/testkit/apptest"
)

// model is what a license should be after the steps so far.
type model struct {
	suspended, expired, bound, pro bool
	limit                          int      // 0 for none
	seats                          []string // oldest first
}

// standing is the verdict before seats and entitlements are looked at.
func (m model) standing(s apptest.Software) string {
	switch {
	case m.suspended:
		return "suspended"
	case m.expired:
		return "expired"
	case m.bound && s.Domain != "example.com" && s.Domain != "shop.example.com":
		return "domain_mismatch"
	}
	return "valid"
}

func (m model) verdict(s apptest.Software) string {
	switch standing := m.standing(s); {
	case standing != "valid":
		return standing
	case m.limit > 0 && !slices.Contains(m.seats, s.Fingerprint):
		return "not_activated"
	case len(s.Entitlements) > 0 && !m.pro:
		return "entitlement_missing"
	}
	return "valid"
}

// trial lets the harness's checks fail one of rapid's cases, which it then shrinks.
type trial struct {
	testing.TB
	rt *rapid.T
}

func (t trial) Errorf(format string, args ...any) { t.rt.Errorf(format, args...) }
func (t trial) FailNow()                          { t.rt.FailNow() }

func TestRandomLifecyclesGiveTheModelsVerdicts(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=1000000")
	shop, other := c.Local(), c.AddReplica()
	rapid.Check(t, func(rt *rapid.T) {
		t := trial{t, rt}
		l, m := shop.Create(t, `{"name": "Model", "max_activations": 1}`), model{limit: 1}
		software := func(fingerprints ...string) apptest.Software {
			return c.Software(shop, l.Key).On(other).As(rapid.SampledFrom(fingerprints).Draw(rt, "fingerprint")).
				At(rapid.SampledFrom([]string{"example.com", "shop.example.com", "notexample.com", ""}).Draw(rt, "domain"))
		}
		// pick sets a flag one time in four, so that later verdicts are reached too.
		pick := func(flag *bool, on, off string) string {
			if *flag = rapid.IntRange(0, 3).Draw(rt, "pick") == 3; *flag {
				return on
			}
			return off
		}
		patch := func(name, value string) { shop.Patch(l.Path(), fmt.Sprintf(`{%q: %s}`, name, value)).Is(t, 200) }

		rt.Repeat(map[string]func(*rapid.T){
			"suspend": func(*rapid.T) { shop.Post(l.Path()+pick(&m.suspended, "/suspend", "/reinstate"), "").Is(t, 200) },
			"expire": func(*rapid.T) {
				patch("expires_at", pick(&m.expired, `"2001-01-01T00:00:00Z"`, `"2999-01-01T00:00:00Z"`))
			},
			"bind":    func(*rapid.T) { patch("domains", pick(&m.bound, `["example.com"]`, "[]")) },
			"entitle": func(*rapid.T) { patch("entitlements", pick(&m.pro, `{"pro": true}`, `{"pro": false}`)) },
			"limit": func(*rapid.T) {
				m.limit = rapid.IntRange(0, 2).Draw(rt, "limit")
				patch("max_activations", []string{"null", "1", "2"}[m.limit])
				if m.limit > 0 && len(m.seats) > m.limit {
					m.seats = m.seats[:m.limit]
				}
			},
			"rotate": func(*rapid.T) {
				old := software("a")
				l.Key = apptest.Data[apptest.License](t, shop.Post(l.Path()+"/rotate", "")).Key
				require.Equal(t, "not_found", old.Verdict(t))
			},
			"activate": func(*rapid.T) {
				switch s := software("a", "b", "c"); {
				case m.standing(s) != "valid":
					require.Equal(t, m.standing(s), s.Activate().Fails(t, 422, "license_invalid").Verdict)
				case m.limit > 0 && len(m.seats) >= m.limit && !slices.Contains(m.seats, s.Fingerprint):
					s.Activate().Fails(t, 409, "activation_limit")
				default:
					s.Activate().Is(t, 200)
					if !slices.Contains(m.seats, s.Fingerprint) {
						m.seats = append(m.seats, s.Fingerprint)
					}
				}
			},
			"deactivate": func(*rapid.T) {
				s := software("a", "b", "c")
				s.Deactivate().Is(t, 204)
				m.seats = slices.DeleteFunc(m.seats, func(seat string) bool { return seat == s.Fingerprint })
			},
			"": func(*rapid.T) {
				s := software("a", "b", "c", "")
				if rapid.Bool().Draw(rt, "needs pro") {
					s = s.Needing("pro")
				}
				require.Equal(t, m.verdict(s), s.Verdict(t))
			},
		})
		assert.Len(t, m.seats, c.Count(t, "activations WHERE license_id = $1", l.ID))
	})
}
