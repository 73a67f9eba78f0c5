// Package statamic drives the Statamic Sites API, where one site is one license.
// docs/statamic-driver.md says what that API documents, and what is assumed.
package statamic

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider"
)

// Name is how consumers choose this provider.
const Name = "statamic"

// driver is a license.Driver for one API token.
type driver struct {
	guard   *provider.Guard
	sites   *url.URL
	account string
	token   string
}

// connector is a provider.Connector for the Sites API at one address.
type connector struct{ sites *url.URL }

// At returns the connector for the Statamic API at base.
func At(base *url.URL) provider.Connector { return connector{sites: base.JoinPath("sites")} }

// Check implements provider.Connector.
func (connector) Check(access license.Access) (license.Access, error) {
	if access.Account != "" {
		return access, fault.Invalid("provider.account", "is not taken by statamic, where the token alone names the account")
	}
	return access, nil
}

// Connect implements provider.Connector.
func (c connector) Connect(guard *provider.Guard, accountID string, access license.Access) license.Driver {
	return &driver{guard: guard, sites: c.sites, account: accountID, token: access.Token}
}

// Ready implements license.Driver.
func (d *driver) Ready() error { return d.guard.Ready(d.account) }

// Create buys a site.
func (d *driver) Create(ctx context.Context, _ string, c license.Change) (license.License, error) {
	return d.write(ctx, http.MethodPost, d.sites, c)
}

// Update changes a site.
func (d *driver) Update(ctx context.Context, h license.Handle, c license.Change) (license.License, error) {
	if !sendable(h.Key) {
		return license.License{}, errUnsafeKey
	}
	return d.write(ctx, http.MethodPatch, d.sites.JoinPath(h.Key), c)
}

var errUnsafeKey = fault.New(fault.ProviderError, "statamic lists this site under a key that cannot be sent back to it")

// Delete removes a site.
func (d *driver) Delete(ctx context.Context, h license.Handle) error {
	if !sendable(h.Key) {
		return errUnsafeKey
	}
	return d.send(ctx, http.MethodDelete, d.sites.JoinPath(h.Key), nil, func(body io.Reader) error {
		_, err := io.Copy(io.Discard, body)
		return err
	})
}

func (d *driver) write(ctx context.Context, method string, to *url.URL, c license.Change) (license.License, error) {
	body, err := json.Marshal(newSiteFields(method, c))
	if err != nil {
		return license.License{}, err
	}
	var written license.License
	err = d.send(ctx, method, to, body, func(body io.Reader) (err error) {
		var answer struct {
			Data site `json:"data"`
		}
		if err = json.UnmarshalRead(body, &answer, lenient); err == nil {
			written, err = answer.Data.license()
		}
		return err
	})
	return written, err
}

// send makes one request through the guard, and passes the body of a successful response to read.
func (d *driver) send(ctx context.Context, method string, to *url.URL, body []byte, read func(io.Reader) error) error {
	header := http.Header{"Authorization": {"Bearer " + d.token}, "Accept": {"application/json"}, "User-Agent": {"keyward"}}
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	return d.guard.Send(ctx, d.account, provider.Request{
		Method: method, URL: to.String(), Header: header, Body: body,
		// A POST buys a site each time that it arrives.
		Repeatable: method != http.MethodPost,
		Read: func(status int, body io.Reader) error {
			if status < http.StatusBadRequest {
				return read(body)
			}
			return d.refusal(method, to, status, body)
		},
	})
}
