// Package keyward checks a Keyward license, online when it can and with a saved
// certificate when it cannot.
package keyward

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"
	"sync"
	"time"
)

// Options describe the product and this installation of it.
type Options struct {
	// URL is the server's. An air-gapped product needs none.
	URL string
	// Consumer is the vendor's consumer id.
	Consumer string
	// PublicKeys is /.well-known/jwks.json, built into the product.
	PublicKeys []byte
	// Store keeps the key and the certificate between runs.
	Store Store

	// Fingerprint and Domain name the installation, and Label shows it to the vendor.
	Fingerprint, Domain, Label string
	// Product and ReleasedAt are checked if they are set.
	Product    string
	ReleasedAt time.Time

	// HTTPClient defaults to one that waits 10 seconds and follows no redirect.
	HTTPClient *http.Client
	// Now defaults to time.Now.
	Now func() time.Time
}

// Client holds one installation's license. It is safe for concurrent use.
type Client struct {
	options Options
	keys    map[string]ed25519.PublicKey
	nonce   func() string
	// adopted tells KeepAlive of a new license, whose lease may be short.
	adopted chan struct{}
	storing sync.Mutex
}

// New fails only if an option is wrong. It calls no server.
func New(o Options) (*Client, error) {
	if o.Consumer == "" || o.Store == nil {
		return nil, errors.New("keyward: Consumer and Store are required")
	}
	keys, err := parseKeys(o.PublicKeys)
	if err != nil {
		return nil, err
	}
	o.HTTPClient = cmp.Or(o.HTTPClient, defaultHTTPClient)
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Client{options: o, keys: keys, nonce: newNonce, adopted: make(chan struct{}, 1)}, nil
}

func newNonce() string {
	var random [16]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

// Activate takes a seat with a key as the customer typed it. A key that is not
// good leaves the saved license of another key in place.
func (c *Client) Activate(ctx context.Context, key string) Status {
	if key = cleanKey(key); key == "" {
		return Status{Reason: NotFound}
	}
	return c.certify(ctx, key, true, c.takeSeat(ctx, key))
}

// StartTrial starts this installation's trial of a plan, or resumes it. The email may be empty.
func (c *Client) StartTrial(ctx context.Context, plan, email string) Status {
	reply, err := c.post(ctx, "trials", request{Plan: plan, Email: email, Label: c.options.Label})
	if err == nil && reply.Key == "" {
		err = errJunk
	}
	if err != nil {
		return denied(err)
	}
	return c.certify(ctx, reply.Key, true, nil)
}

// Check asks the server about the saved license, and falls back on CheckOffline
// if it gets no verdict. It renews a floating seat, or takes one again.
func (c *Client) Check(ctx context.Context) Status {
	saved, err := c.load()
	if saved.Key == "" {
		return Status{Reason: NoLicense, Cause: err}
	}
	var seatErr error
	if saved.Lease > 0 {
		if _, seatErr = c.ask(ctx, "heartbeat", request{Key: saved.Key}); reasonOf(seatErr) == NotActivated {
			seatErr = c.takeSeat(ctx, saved.Key)
		}
	}
	return c.certify(ctx, saved.Key, false, seatErr)
}

// KeepAlive reports a Check at once, and then three times in each lease of a
// floating seat, or else hourly. It returns when ctx ends.
func (c *Client) KeepAlive(ctx context.Context, report func(Status)) {
	for {
		status := c.Check(ctx)
		if ctx.Err() != nil {
			return
		}
		report(status)
		saved, _ := c.load() // Check has reported the error
		select {
		case <-ctx.Done():
			return
		case <-c.adopted:
		case <-time.After(min(cmp.Or(time.Duration(saved.Lease)*time.Second/3, time.Hour), time.Hour)):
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
	if _, err := c.post(ctx, "deactivate", request{Key: saved.Key}); err != nil && !holdsNoSeat(err) {
		return err
	}
	return c.amend(saved.Key, func(s *state) { *s = state{Issued: s.Issued, Seen: s.Seen} })
}

func (c *Client) takeSeat(ctx context.Context, key string) error {
	_, err := c.ask(ctx, "activate", request{Key: key, Product: c.options.Product, Label: c.options.Label})
	return err
}

// certify gets a certificate even if the seat could not be written, since a
// standby may still sign one. With adopt, key replaces the saved one.
func (c *Client) certify(ctx context.Context, key string, adopt bool, seatErr error) Status {
	if isRefusal(seatErr) {
		return denied(seatErr)
	}
	token, claims, err := c.fetch(ctx, key)
	if failureOf(err).floating && seatErr == nil { // the plan has come to float since the last check
		if err := c.takeSeat(ctx, key); err != nil {
			return denied(err)
		}
		token, claims, err = c.fetch(ctx, key)
	}
	switch {
	case reasonOf(err) == NotActivated && seatErr != nil:
		return denied(seatErr)
	case isRefusal(err):
		return denied(err)
	case err != nil:
		return c.fallBack(key, err)
	}

	// The nonce proves that the certificate is new, so its time overrules the local clock.
	fresh := stateOf(key, token, claims)
	fresh.Skew = c.options.Now().Unix() - fresh.Seen
	if adopt {
		err = c.adopt(fresh)
	} else {
		err = c.amend(key, func(s *state) { *s = fresh })
	}
	return Status{Reason: Valid, Key: key, License: claims.License, Cause: err}
}

func (c *Client) fetch(ctx context.Context, key string) (string, claims, error) {
	r := request{Key: key, Product: c.options.Product, ReleasedAt: c.options.ReleasedAt.UTC(), Nonce: c.nonce()}
	reply, err := c.ask(ctx, "certificate", r)
	if err == nil && reply.Certificate == "" {
		err = errJunk
	}
	if err != nil {
		return "", claims{}, err
	}
	signed, err := c.verify(reply.Certificate, key)
	if err == nil && signed.Nonce != r.Nonce {
		err = &reasonError{reason: CertificateInvalid, cause: errors.New("the certificate answers another request")}
	}
	return reply.Certificate, signed, err
}

// ask is post, and drops the saved certificate of a key that the server refuses.
func (c *Client) ask(ctx context.Context, route string, r request) (reply, error) {
	reply, err := c.post(ctx, route, r)
	if isRefusal(err) {
		err = errors.Join(err, c.amend(r.Key, func(s *state) { s.Certificate, s.Refusal = "", reasonOf(err) }))
	}
	return reply, err
}

func (c *Client) fallBack(key string, cause error) Status {
	if saved, _ := c.load(); saved.Key != key {
		return denied(cause)
	}
	status := c.CheckOffline()
	status.Cause = errors.Join(cause, status.Cause)
	return status
}
