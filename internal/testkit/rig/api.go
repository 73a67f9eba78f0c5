package rig

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// License is the part of a license that a client keeps.
type License struct {
	ID string `json:"id"`
}

// Operation is an operation as the API shows it.
type Operation struct {
	ID        string   `json:"id"`
	Status    string   `json:"status"`
	Domain    string   `json:"domain"`
	LicenseID string   `json:"license_id"`
	Error     *Problem `json:"error"`
}

// Order is a request to create a license.
type Order struct {
	Domain string
	// Plan is for a provider that has no domains. Domain is then only the license's name.
	Plan string
	// Key is the Idempotency-Key, or "" for none.
	Key string
	// Async asks for 202 and an operation.
	Async bool
}

// Body returns the order as JSON for Keyward. Statamic accepts it too.
func (o Order) Body() string {
	if o.Plan != "" {
		return fmt.Sprintf(`{"name": %q, "plan": %q}`, o.Domain, o.Plan)
	}
	return fmt.Sprintf(`{"name": %[1]q, "domain": %[1]q}`, o.Domain)
}

// Create sends an order once.
func (c Client) Create(ctx context.Context, o Order) (Answer, error) {
	header := http.Header{}
	if o.Key != "" {
		header.Set("Idempotency-Key", o.Key)
	}
	if o.Async {
		header.Set("Prefer", "respond-async")
	}
	return c.Do(ctx, Request{Method: http.MethodPost, Path: "/api/licenses", Header: header, Body: o.Body()})
}

// Operation returns one of the consumer's own operations.
func (c Client) Operation(ctx context.Context, id string) (Operation, error) {
	op, err := call[Operation](ctx, c, Request{Path: "/api/operations/" + id})
	return op.Data, err
}

// Journal returns every consumer's operations that have a status, or all of
// them if it is "". It is for the admin.
func (c Client) Journal(ctx context.Context, status string) ([]Operation, error) {
	var all []Operation
	query := url.Values{"per_page": {"500"}}
	if status != "" {
		query.Set("status", status)
	}
	for {
		page, err := call[[]Operation](ctx, c, Request{Path: "/api/admin/operations?" + query.Encode()})
		all = append(all, page.Data...)
		if err != nil || page.Meta.NextCursor == "" {
			return all, err
		}
		query.Set("cursor", page.Meta.NextCursor)
	}
}

// Breaker returns the state of a provider's breaker on the replica. It is for the admin.
func (c Client) Breaker(ctx context.Context, provider string) (string, error) {
	type breaker struct {
		Provider string `json:"provider"`
		State    string `json:"state"`
	}
	all, err := call[[]breaker](ctx, c, Request{Path: "/api/admin/breakers"})
	if err != nil {
		return "", err
	}
	for _, b := range all.Data {
		if b.Provider == provider {
			return b.State, nil
		}
	}
	return "", fmt.Errorf("%s has no breaker", provider)
}
