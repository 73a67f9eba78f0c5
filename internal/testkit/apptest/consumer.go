package apptest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/app"
	"keyward/internal/consumer"
	"keyward/internal/field"
)

// unlimited is a rate limit that no test reaches by accident.
const unlimited = 1_000_000

// Consumer is a consumer as the API shows it. A consumer that the cluster made is also a Client, which
// sends the consumer's first token.
type Consumer struct {
	Client `json:"-"`
	// Account is its Statamic token, which names its account in the simulator.
	Account string `json:"-"`

	ID        string                `json:"id"`
	Name      string                `json:"name"`
	Provider  struct{ Name string } `json:"provider"`
	Abilities []string              `json:"abilities"`
	RateLimit int                   `json:"rate_limit_per_minute"`
	Active    bool                  `json:"active"`
	Token     string                `json:"token"`
	TokenID   string                `json:"token_id"`
}

// Path returns where an admin finds the consumer.
func (c Consumer) Path() string { return "/api/consumers/" + c.ID }

// Token is a token as the API shows it.
type Token struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Abilities  []string   `json:"abilities"`
	ExpiresAt  *time.Time `json:"expires_at"`
	LastUsedAt *time.Time `json:"last_used_at"`
	Secret     string     `json:"token"`
}

// Local makes a consumer of the built-in provider.
func (c *Cluster) Local() Consumer {
	c.t.Helper()
	return c.create("local", "")
}

// Statamic makes a consumer with an empty Statamic account of its own.
func (c *Cluster) Statamic() Consumer {
	c.t.Helper()
	return c.StatamicWith(rand.Text())
}

// StatamicWith makes a consumer of the given Statamic account.
func (c *Cluster) StatamicWith(account string) Consumer {
	c.t.Helper()
	return c.create("statamic", account)
}

func (c *Cluster) create(provider, account string) Consumer {
	c.t.Helper()
	made := Data[Consumer](c.t, c.Admin.Post("/api/consumers", fmt.Sprintf(
		`{"name": %q, "provider": {"name": %q, "token": %q}, "rate_limit_per_minute": %d}`,
		provider+"-"+rand.Text(), provider, account, unlimited)))
	made.Client = c.Client(made.Token)
	made.Account = account
	return made
}

// AddToken gives a consumer a further token with the fields in body.
func (c *Cluster) AddToken(t testing.TB, owner Consumer, body string) (Token, Client) {
	t.Helper()
	token := Data[Token](t, c.Admin.Post(owner.Path()+"/tokens", body).Is(t, http.StatusCreated))
	return token, c.Client(token.Secret)
}

// firstAdmin creates the first admin. No token exists yet with which to call the API, so it calls the
// service directly, as the command line does.
func (c *Cluster) firstAdmin() Consumer {
	store := consumer.NewService(c.DB, c.config().Keys, app.OutsideProviders(), consumer.Unannounced{})
	admin, token, err := store.Create(c.t.Context(), consumer.Input{
		Name: field.Some("operator"), Abilities: field.Some(consumer.AllAbilities().Names()), RateLimit: field.Some(unlimited),
	})
	require.NoError(c.t, err)
	return Consumer{Client: c.Client(token.Secret), ID: admin.ID, Name: admin.Name, Token: token.Secret}
}

// Me returns the consumer that owns the caller's token.
func Me(t testing.TB, caller Client) Consumer {
	t.Helper()
	return Data[Consumer](t, caller.Get("/api/me"))
}
