package apptest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"keyward/internal/provider/keygensim"
)

// KeygenConsumer is a consumer with its account in the Keygen simulator. Its Account is the provider token,
// by which the simulator counts calls.
type KeygenConsumer struct {
	Consumer
	// Sim is the account, to read or to change behind Keyward's back.
	Sim *keygensim.Account
	// Policy gives a license 365 days from its creation, and three machines.
	Policy keygensim.Policy
}

// Keygen makes a consumer with a Keygen account of its own, which has one policy and no licenses.
func (c *Cluster) Keygen() KeygenConsumer {
	c.t.Helper()
	account := c.KeygenSim.Account(strings.ToLower(rand.Text()), "prod-"+rand.Text())
	account.AddPolicy(keygensim.Policy{Name: "Yearly", Duration: 365 * 24 * time.Hour, Floating: true, Limits: keygensim.Limits{MaxMachines: 3}})
	return c.KeygenWith(account)
}

// KeygenWith makes a consumer of the given Keygen account. Its Policy is the account's oldest.
func (c *Cluster) KeygenWith(account *keygensim.Account) KeygenConsumer {
	c.t.Helper()
	made := Data[Consumer](c.t, c.Admin.Post("/api/consumers", fmt.Sprintf(
		`{"name": %q, "provider": {"name": "keygen", "token": %q, "account": %q}, "rate_limit_per_minute": %d}`,
		"keygen-"+rand.Text(), account.Token, account.Slug, unlimited)).Is(c.t, http.StatusCreated))
	made.Client = c.Client(made.Token)
	made.Account = account.Token
	return KeygenConsumer{Consumer: made, Sim: account, Policy: account.Policies()[0]}
}

// Order returns the body of a create on the consumer's policy.
func (k KeygenConsumer) Order(name string) string {
	return fmt.Sprintf(`{"name": %q, "plan": %q}`, name, k.Policy.ID)
}

// Issue creates a license on the consumer's policy.
func (k KeygenConsumer) Issue(t testing.TB, name string) License {
	t.Helper()
	return Data[License](t, k.Post("/api/licenses", k.Order(name)).Is(t, http.StatusCreated))
}

// AddLicenses adds n licenses to the account, without going through Keyward.
func (k KeygenConsumer) AddLicenses(n int) []keygensim.License {
	licenses := make([]keygensim.License, n)
	for i := range licenses {
		licenses[i] = keygensim.License{Name: fmt.Sprintf("By hand %d", i), Policy: k.Policy.ID}
	}
	return k.Sim.Add(licenses...)
}
