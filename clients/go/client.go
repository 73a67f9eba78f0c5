// Package keyward checks a Keyward license, online when it can and with a saved
// certificate when it cannot.
package keyward

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"sync"
	"time"
)

// Client holds one installation's license. It is safe for concurrent use.
type Client struct {
	options Options
	keys    []publicKey
	nonce   func() string
	// licenseChanged wakes KeepAlive when a new license is saved, because the new seat's lease may
	// need renewing sooner.
	licenseChanged chan struct{}
	storeMu        sync.Mutex
}

// New returns a Client. It fails only if an option is wrong, and does not call the server.
func New(o Options) (*Client, error) {
	if o.Consumer == "" || o.Store == nil {
		return nil, errors.New("keyward: Consumer and Store are required")
	}
	if o.Product == "" {
		return nil, errors.New("keyward: Product is required: give the product that your plans name, or AnyProduct")
	}
	keys, err := parseKeys(o.PublicKeys)
	if err != nil {
		return nil, err
	}
	o.HTTPClient = cmp.Or(o.HTTPClient, defaultHTTPClient)
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Client{options: o, keys: keys, nonce: newNonce, licenseChanged: make(chan struct{}, 1)}, nil
}

func newNonce() string {
	var random [16]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

// Activate takes a seat with a key as the customer typed it, and saves the license. A license that
// was saved under another key is kept if the new key is refused. Otherwise its seat is freed.
func (c *Client) Activate(ctx context.Context, key string) Status {
	key = cleanKey(key)
	if key == "" {
		return Status{Reason: NotFound}
	}
	cert, err := c.fetch(ctx, request{Key: key})
	// Asking for the certificate first keeps a build that the license does not cover from taking a
	// seat, or starting a term. A license that is valid already is still activated, so that the
	// vendor sees the installation.
	if err == nil || isRefusal(err) && reasonOf(err) == NotActivated {
		cert, err = c.takeSeat(ctx, key, cert, err)
	}
	return c.adopt(ctx, key, cert, err)
}

// StartTrial starts this installation's trial of a plan, or resumes it. The email may be empty.
func (c *Client) StartTrial(ctx context.Context, plan, email string) Status {
	reply, err := c.post(ctx, "trials", request{Plan: plan, Email: email, Label: c.options.Label})
	if err == nil && reply.Key == "" {
		err = errUnexpectedReply
	}
	if err != nil {
		return denied(err)
	}
	cert, err := c.fetch(ctx, request{Key: reply.Key})
	return c.adopt(ctx, reply.Key, cert, err)
}

// Check asks the server about the saved license, and falls back on CheckOffline if the server gives
// no verdict. It renews a floating seat, or takes a new one if the seat has lapsed.
func (c *Client) Check(ctx context.Context) Status {
	saved, err := c.load()
	if saved.Key == "" {
		return Status{Reason: NoLicense, Cause: err}
	}
	cert, err := c.fetch(ctx, request{Key: saved.Key, Heartbeat: saved.Lease > 0})
	if failureOf(err).floating {
		cert, err = c.takeSeat(ctx, saved.Key, cert, err)
	}
	if err != nil {
		return c.fail(saved.Key, err)
	}
	err = c.updateState(saved.Key, func(s *state) { *s = c.renewed(*s, saved.Key, cert) })
	return Status{Reason: Valid, Key: saved.Key, License: cert.claims.License, Cause: err}
}

// KeepAlive calls Check repeatedly and passes each status to report, until ctx ends. It checks at
// once, and then every hour. For a floating seat it checks at least three times in each lease.
func (c *Client) KeepAlive(ctx context.Context, report func(Status)) {
	for {
		status := c.Check(ctx)
		if ctx.Err() != nil {
			return
		}
		report(status)
		saved, _ := c.load() // Check has already reported any error of the store
		interval := time.Hour
		if saved.Lease != 0 {
			interval = min(interval, time.Duration(saved.Lease)*time.Second/3)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.licenseChanged:
		case <-time.After(interval):
		}
	}
}

// Deactivate frees the seat and forgets the license. If the server cannot be
// told, the license stays, so that the customer can try again.
func (c *Client) Deactivate(ctx context.Context) error {
	saved, err := c.load()
	if saved.Key == "" {
		return err
	}
	if err := c.freeSeat(ctx, saved.Key); err != nil {
		return err
	}
	return c.updateState(saved.Key, func(s *state) { *s = state{Issued: s.Issued, Seen: s.Seen} })
}

// Release gives a floating seat back and keeps the key, so that the next Check takes a seat again.
// Call it on exit, after KeepAlive has returned. It leaves a fixed seat alone.
func (c *Client) Release(ctx context.Context) error {
	saved, err := c.load()
	if saved.Lease == 0 {
		return err
	}
	if err := c.freeSeat(ctx, saved.Key); err != nil {
		return err
	}
	return c.updateState(saved.Key, func(s *state) { s.refuse(NotActivated, c.options.build()) })
}
