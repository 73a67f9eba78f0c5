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
	// Account is its Statamic token, which names its account in the simulator.
	Account string `json:"-"`
}

// On returns a client that calls one replica as the consumer.
func (c Consumer) On(replica *Replica) Client { return Client{replica: replica, token: c.Token} }

// AddConsumer makes a consumer with an empty Statamic account of its own. Like
// AddLocalConsumer, it needs the first replica to be up.
func (r *Rig) AddConsumer(ctx context.Context, name string) (Consumer, error) {
	return r.addConsumer(ctx, name, "statamic", rand.Text())
}

// AddLocalConsumer makes a consumer of the built-in provider.
func (r *Rig) AddLocalConsumer(ctx context.Context, name string) (Consumer, error) {
	return r.addConsumer(ctx, name, "local", "")
}

func (r *Rig) addConsumer(ctx context.Context, name, provider, account string) (Consumer, error) {
	c, err := call[Consumer](ctx, r.Admin.On(r.Replicas[0]), Request{
		Method: http.MethodPost, Path: "/api/consumers",
		Body: fmt.Sprintf(`{"name": %q, "provider": {"name": %q, "token": %q}, "rate_limit_per_minute": %d}`,
			name, provider, account, unlimited),
	})
	c.Data.Account = account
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
