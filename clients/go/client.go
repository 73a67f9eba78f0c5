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
	// URL is the address of the Keyward server. An air-gapped product can leave it empty.
	URL string
	// Consumer is the vendor's consumer id.
	Consumer string
	// PublicKeys is the content of the server's /.well-known/jwks.json. Build it into the product.
	PublicKeys []byte
	// Store keeps the key and the certificate between runs.
	Store Store

	// Fingerprint and Domain identify the installation. Label is the name under which the vendor
	// sees it.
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

// Activate takes a seat with a key as the customer typed it, and saves the license. If the key is
// refused, a license that was saved under another key is kept.
func (c *Client) Activate(ctx context.Context, key string) Status {
	key = cleanKey(key)
	if key == "" {
		return Status{Reason: NotFound}
	}
	return c.certify(ctx, key, true, c.takeSeat(ctx, key))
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
	return c.certify(ctx, reply.Key, true, nil)
}

// Check asks the server about the saved license, and falls back on CheckOffline if the server gives
// no verdict. It renews a floating seat, or takes a new one if the seat has lapsed.
func (c *Client) Check(ctx context.Context) Status {
	saved, err := c.load()
	if saved.Key == "" {
		return Status{Reason: NoLicense, Cause: err}
	}
	var seatErr error
	if saved.Lease > 0 {
		_, seatErr = c.postForKey(ctx, "heartbeat", request{Key: saved.Key})
		if reasonOf(seatErr) == NotActivated {
			seatErr = c.takeSeat(ctx, saved.Key)
		}
	}
	return c.certify(ctx, saved.Key, false, seatErr)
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
	if _, err := c.post(ctx, "deactivate", request{Key: saved.Key}); err != nil && !holdsNoSeat(err) {
		return err
	}
	return c.updateState(saved.Key, func(s *state) { *s = state{Issued: s.Issued, Seen: s.Seen} })
}

func (c *Client) takeSeat(ctx context.Context, key string) error {
	_, err := c.postForKey(ctx, "activate", request{Key: key, Product: c.options.Product, Label: c.options.Label})
	return err
}

// certify fetches a certificate for key and saves it. If replace is set, the key replaces the saved
// license. Otherwise the certificate is saved only if key is still the saved key.
//
// seatErr is the error from taking or renewing the seat. Unless it is a refusal, certify still asks
// for a certificate, because a server whose primary database is down can sign one from a standby.
func (c *Client) certify(ctx context.Context, key string, replace bool, seatErr error) Status {
	if isRefusal(seatErr) {
		return denied(seatErr)
	}
	token, claims, err := c.fetch(ctx, key)
	if failureOf(err).floating && seatErr == nil {
		// The license's seats have become floating since the last check, and this seat has lapsed.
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

	// The nonce proves that the certificate was just signed, so its time is trusted over the local
	// clock.
	fresh := stateOf(key, token, claims)
	fresh.Skew = c.options.Now().Unix() - fresh.Seen
	if replace {
		err = c.replaceState(fresh)
	} else {
		err = c.updateState(key, func(s *state) { *s = fresh })
	}
	return Status{Reason: Valid, Key: key, License: claims.License, Cause: err}
}

func (c *Client) fetch(ctx context.Context, key string) (string, claims, error) {
	r := request{Key: key, Product: c.options.Product, ReleasedAt: c.options.ReleasedAt.UTC(), Nonce: c.nonce()}
	reply, err := c.postForKey(ctx, "certificate", r)
	if err == nil && reply.Certificate == "" {
		err = errUnexpectedReply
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

// postForKey calls post. If the server refuses the key, it also drops the key's saved certificate,
// so that an offline check cannot accept the license afterwards.
func (c *Client) postForKey(ctx context.Context, route string, r request) (reply, error) {
	reply, err := c.post(ctx, route, r)
	if isRefusal(err) {
		saveErr := c.updateState(r.Key, func(s *state) {
			s.Certificate = ""
			s.Refusal = reasonOf(err)
		})
		err = errors.Join(err, saveErr)
	}
	return reply, err
}

// fallBack checks the saved certificate when no new one could be fetched, provided that key is the
// saved key.
func (c *Client) fallBack(key string, cause error) Status {
	if saved, _ := c.load(); saved.Key != key {
		return denied(cause)
	}
	status := c.CheckOffline()
	status.Cause = errors.Join(cause, status.Cause)
	return status
}
