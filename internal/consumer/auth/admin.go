package auth

import (
	"context"

	"keyward/internal/consumer"
)

// Admin is the consumer store for a running service: when one of its changes
// returns, it holds on every replica.
type Admin struct {
	*consumer.Store
	auth *Authenticator
}

// Admin returns the store that keeps this Authenticator and its peers informed.
func (a *Authenticator) Admin() Admin { return Admin{Store: a.store, auth: a} }

// Create makes a consumer and its first token.
func (a Admin) Create(ctx context.Context, in consumer.Input) (consumer.Consumer, consumer.Issued, error) {
	c, token, err := a.Store.Create(ctx, in)
	if err == nil {
		a.auth.introduce(ctx, token)
	}
	return c, token, err
}

// Issue makes a further token.
func (a Admin) Issue(ctx context.Context, consumerID string, in consumer.TokenInput) (consumer.Issued, error) {
	token, err := a.Store.Issue(ctx, consumerID, in)
	if err == nil {
		a.auth.introduce(ctx, token)
	}
	return token, err
}

// Update changes a consumer.
func (a Admin) Update(ctx context.Context, id string, in consumer.Input) (consumer.Consumer, error) {
	c, hashes, err := a.Store.Update(uninterrupted(ctx), id, in)
	if err == nil {
		a.auth.changed(ctx, hashes...)
	}
	return c, err
}

// Delete removes a consumer and its tokens.
func (a Admin) Delete(ctx context.Context, id string) error {
	hashes, err := a.Store.Delete(uninterrupted(ctx), id)
	if err == nil {
		a.auth.changed(ctx, hashes...)
	}
	return err
}

// Revoke deletes a token.
func (a Admin) Revoke(ctx context.Context, consumerID, tokenID string) error {
	hash, err := a.Store.Revoke(uninterrupted(ctx), consumerID, tokenID)
	if err == nil {
		a.auth.changed(ctx, hash)
	}
	return err
}

// uninterrupted keeps an admin who hangs up from leaving a change committed
// but unannounced.
func uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }
