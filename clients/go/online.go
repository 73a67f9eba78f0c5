package keyward

import (
	"context"
	"errors"
	"fmt"
)

// certificate is a verified certificate that the server has just signed.
type certificate struct {
	token  string
	claims claims
}

// fetch asks the server for a certificate for r's key and this build. It saves nothing.
func (c *Client) fetch(ctx context.Context, r request) (certificate, error) {
	r.Product = c.options.requestedProduct()
	r.ReleasedAt = c.options.ReleasedAt.UTC()
	r.Nonce = c.nonce()
	r.KnownKeys = c.knownKeys()
	reply, err := c.post(ctx, "certificate", r)
	switch {
	case failureOf(err).code == licenseInvalid:
		return certificate{}, c.verifyRefusal(failureOf(err), r)
	case err != nil:
		return certificate{}, err
	case reply.Certificate == "":
		return certificate{}, errUnexpectedReply
	}
	signed, err := c.verify(reply.Certificate, r.Key)
	if err != nil {
		return certificate{}, err
	}
	if signed.Nonce != r.Nonce {
		return certificate{}, &reasonError{reason: CertificateInvalid, cause: errors.New("the certificate answers another request")}
	}
	return certificate{token: reply.Certificate, claims: signed}, nil
}

// takeSeat activates the installation, and fetches a certificate for its seat.
//
// The reply to an activation is not signed. So if the activation fails, the result of the earlier
// fetch stands, which is a certificate or a refusal. The failure only gives that refusal its reason.
func (c *Client) takeSeat(ctx context.Context, key string, earlier certificate, refusal error) (certificate, error) {
	_, err := c.post(ctx, "activate", request{Key: key, Product: c.options.requestedProduct(), Label: c.options.Label})
	switch {
	case err == nil:
		return c.fetch(ctx, request{Key: key})
	case refusal == nil:
		return earlier, nil
	}
	return certificate{}, &reasonError{reason: reasonOf(err), refusal: true, cause: err}
}

// freeSeat returns nil if the installation holds no seat under key any longer.
//
// The server refuses a deactivation if the key is gone, or if the installation has no name that a
// seat could have. Neither leaves a seat to free. Those replies are not signed, so they count only if
// the signed answer to a request for a certificate bears them out.
func (c *Client) freeSeat(ctx context.Context, key string) error {
	_, err := c.post(ctx, "deactivate", request{Key: key})
	code := failureOf(err).code
	if code != licenseInvalid && code != validationFailed {
		return err
	}
	_, fetchErr := c.fetch(ctx, request{Key: key})
	keyIsGone := isRefusal(fetchErr) && reasonOf(fetchErr) == NotFound
	serverAnswered := fetchErr == nil || isRefusal(fetchErr)
	if keyIsGone || code == validationFailed && serverAnswered {
		return nil
	}
	return &reasonError{reason: Unreachable, cause: fmt.Errorf("the server did not confirm the refusal: %w", err)}
}

// adopt takes the result of a fetch. It saves a certificate in place of the saved license, and then
// frees the seat of the key that was replaced.
func (c *Client) adopt(ctx context.Context, key string, cert certificate, fetchErr error) Status {
	if fetchErr != nil {
		return c.fail(key, fetchErr)
	}
	previous, _ := c.load() // A state that cannot be read is replaced.
	status := Status{Reason: Valid, Key: key, License: cert.claims.License}
	status.Cause = c.replaceState(c.renewed(previous, key, cert))
	if status.Cause != nil || previous.Key == "" || sameKey(previous.Key, key) {
		return status
	}
	if err := c.freeSeat(ctx, previous.Key); err != nil {
		status.Cause = fmt.Errorf("the seat of the previous key was not freed: %w", err)
	}
	return status
}

// renewed returns the state to save after a certificate was fetched.
func (c *Client) renewed(saved state, key string, cert certificate) state {
	next := stateOf(key, cert.token, cert.claims)
	// The nonce proves that the certificate was just signed, so its time is trusted over the local
	// clock.
	next.Skew = c.options.Now().Unix() - next.Seen
	if cert.claims.Stale && c.keepsCertificate(saved, key, cert.claims) {
		next.Key = saved.Key
		next.Certificate = saved.Certificate
		next.Refusal = saved.Refusal
		next.RefusedBuild = saved.RefusedBuild
	}
	return next
}

// fail returns the status when no certificate was fetched for key. If key is the saved key, a
// refusal is recorded, and any other error falls back on the saved certificate.
func (c *Client) fail(key string, err error) Status {
	if isRefusal(err) {
		saveErr := c.updateState(key, func(s *state) { s.refuse(reasonOf(err), c.options.build()) })
		return denied(errors.Join(err, saveErr))
	}
	if saved, _ := c.load(); !sameKey(saved.Key, key) {
		return denied(err)
	}
	status := c.CheckOffline()
	status.Cause = errors.Join(err, status.Cause)
	return status
}
