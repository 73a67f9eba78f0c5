package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
)

// unlimited is the highest rate limit that Keyward accepts.
const unlimited = 100_000_000

// Consumer is a consumer with its first token, and a rate limit too high to reach.
type Consumer struct {
	ID    string `json:"id"`
	Token string `json:"token"`
	// Account names its account in the simulator: a Statamic token, or a Keygen slug.
	Account string `json:"-"`
}

// On returns a client that calls one replica as the consumer.
func (c Consumer) On(replica *Replica) Client { return Client{replica: replica, token: c.Token} }

// AddConsumer makes a consumer with an empty Statamic account of its own. Like
// AddLocalConsumer, it needs the first replica to be up.
func (r *Rig) AddConsumer(ctx context.Context, name string) (Consumer, error) {
	token := rand.Text()
	c, err := r.addConsumer(ctx, name, fmt.Sprintf(`{"name": "statamic", "token": %q}`, token))
	c.Account = token
	return c, err
}

// AddKeygenConsumer makes a consumer with a Keygen account of its own, whose slug is name.
func (r *Rig) AddKeygenConsumer(ctx context.Context, name string) (Consumer, error) {
	account := r.Provider.AddKeygenAccount(name)
	c, err := r.addConsumer(ctx, name, fmt.Sprintf(`{"name": "keygen", "token": %q, "account": %q}`, account.Token, account.Slug))
	c.Account = account.Slug
	return c, err
}

// AddLocalConsumer makes a consumer of the built-in provider.
func (r *Rig) AddLocalConsumer(ctx context.Context, name string) (Consumer, error) {
	return r.addConsumer(ctx, name, `{"name": "local"}`)
}

// addConsumer takes the provider as JSON.
func (r *Rig) addConsumer(ctx context.Context, name, provider string) (Consumer, error) {
	c, err := call[Consumer](ctx, r.Admin.On(r.Replicas[0]), Request{
		Method: http.MethodPost, Path: "/api/consumers",
		Body: fmt.Sprintf(`{"name": %q, "provider": %s, "rate_limit_per_minute": %d}`, name, provider, unlimited),
	})
	return c.Data, err
}

func (r *Rig) addAdmin(ctx context.Context) error {
	printed, err := r.run(ctx, "consumer", "create", "--name", "admin", "--abilities", "consumers:manage", "--json")
	if err != nil {
		return err
	}
	admin, err := Data[Consumer](Answer{Body: printed})
	if err != nil {
		return err
	}
	r.Admin = admin
	_, err = call[Consumer](ctx, r.Admin.On(r.Replicas[0]), Request{
		Method: http.MethodPatch, Path: "/api/consumers/" + r.Admin.ID,
		Body: fmt.Sprintf(`{"rate_limit_per_minute": %d}`, unlimited),
	})
	return err
}
