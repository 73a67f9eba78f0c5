package keyward

import (
	"cmp"
	"errors"
	"regexp"
)

// These durations are in seconds.
const (
	// clockTolerance is how far the clock may go back without counting as turned back, as it may
	// after a change of time zone.
	clockTolerance = 24 * 60 * 60
	// seenSaveInterval is how far the time must advance before it is saved again, so that not every
	// check writes to disk.
	seenSaveInterval = 60
)

// CheckOffline checks the saved certificate without calling the server.
func (c *Client) CheckOffline() Status {
	saved, err := c.load()
	if !saved.hasCertificateFor(c.options.build()) {
		return Status{Reason: cmp.Or(saved.Refusal, NoLicense), Offline: true, Cause: err}
	}
	status, now := c.evaluate(saved)
	if now >= saved.Seen+seenSaveInterval {
		status.Cause = c.updateState(saved.Key, func(s *state) { s.Seen = max(s.Seen, now) })
	}
	return status
}

// notToken matches the characters that cannot be part of a certificate. Mail and editors add such
// characters: line ends, quote marks, a byte-order mark, and the zero bytes of UTF-16.
var notToken = regexp.MustCompile(`[^\w.-]`)

var errSuperseded = errors.New("the certificate was not installed, because the saved one supersedes it")

// Install checks a certificate that was carried to an air-gapped machine, and saves it if it is
// valid. If a valid certificate that supersedes it is saved already, Install keeps that one and
// returns its status.
func (c *Client) Install(key string, certificate []byte) Status {
	token := string(notToken.ReplaceAll(certificate, nil))
	key, claims, err := c.verifyTyped(token, key)
	if err != nil {
		return Status{Reason: reasonOf(err), Offline: true, Cause: err}
	}
	saved, _ := c.load() // A state that cannot be read is replaced.
	if c.keepsCertificate(saved, key, claims) {
		if status := c.CheckOffline(); status.Valid() {
			status.Cause = errors.Join(errSuperseded, status.Cause)
			return status
		}
	}
	next := stateOf(key, token, claims)
	// Installing an old certificate must not turn back the latest time seen. Only a newer
	// certificate may correct that time.
	if next.Issued <= saved.Issued {
		next.Issued = saved.Issued
		next.Seen = saved.Seen
		next.Skew = saved.Skew
	}
	status, now := c.evaluate(next)
	if status.Valid() {
		next.Seen = now
		status.Cause = c.replaceState(next)
	}
	return status
}

// verifyTyped verifies a certificate against a key as the customer typed it. It also returns the
// spelling of the key that the certificate names.
func (c *Client) verifyTyped(token, typed string) (key string, signed claims, err error) {
	for _, key = range spellings(typed) {
		signed, err = c.verify(token, key)
		if reasonOf(err) != KeyMismatch {
			break
		}
	}
	return key, signed, err
}

// keepsCertificate reports whether the saved state has a certificate for key that this build can
// use, and that supersedes the offered one.
func (c *Client) keepsCertificate(saved state, key string, offered claims) bool {
	if !saved.hasCertificateFor(c.options.build()) || !sameKey(saved.Key, key) {
		return false
	}
	held, err := c.verify(saved.Certificate, saved.Key)
	return err == nil && held.ID == offered.ID && held.supersedes(offered)
}

// evaluate checks the certificate in s, including its expiry. It also returns the time that it
// compared the expiry with, or 0 if the check failed before that.
func (c *Client) evaluate(s state) (Status, int64) {
	claims, err := c.verify(s.Certificate, s.Key)
	if err != nil {
		return Status{Reason: reasonOf(err), Offline: true, Cause: err}, 0
	}
	now, ok := s.serverTime(c.options.Now().Unix())
	switch {
	case !ok:
		return Status{Reason: ClockTurnedBack, Offline: true}, 0
	case now >= claims.Expiry:
		return Status{Reason: CertificateExpired, Offline: true}, now
	}
	return Status{Reason: Valid, Offline: true, Key: s.Key, License: claims.licenseAt(now)}, now
}

// serverTime estimates the server's time from the local clock.
//
// The local clock may still be off by Skew, or may have been corrected since, so there are two
// possible readings. serverTime takes the earlier one that is not more than clockTolerance before
// Seen, and never returns less than Seen. If neither qualifies, the clock was turned back and ok is
// false.
func (s *state) serverTime(clock int64) (now int64, ok bool) {
	for _, reading := range []int64{min(clock, clock-s.Skew), max(clock, clock-s.Skew)} {
		if reading >= s.Seen-clockTolerance {
			return max(reading, s.Seen), true
		}
	}
	return 0, false
}
