package keyward

import (
	"cmp"
	"regexp"
)

// In seconds.
const (
	// honestSkew is how far a clock may go back, as after a change of time zone.
	honestSkew = 24 * 60 * 60
	// seenStep spares the disk a write on every check.
	seenStep = 60
)

// CheckOffline judges the saved certificate, and calls no server.
func (c *Client) CheckOffline() Status {
	saved, err := c.load()
	if saved.Certificate == "" {
		return Status{Reason: cmp.Or(saved.Refusal, NoLicense), Offline: true, Cause: err}
	}
	status, now := c.judge(saved)
	if now >= saved.Seen+seenStep {
		status.Cause = c.amend(saved.Key, func(s *state) { s.Seen = max(s.Seen, now) })
	}
	return status
}

// notToken matches what mail and editors add: line ends, quote marks, a BOM, the zero bytes of UTF-16.
var notToken = regexp.MustCompile(`[^\w.-]`)

// Install saves a certificate that was carried to an air-gapped machine, if it is good.
func (c *Client) Install(key string, certificate []byte) Status {
	key = cleanKey(key)
	token := string(notToken.ReplaceAll(certificate, nil))
	claims, err := c.verify(token, key)
	if err != nil {
		return Status{Reason: reasonOf(err), Offline: true, Cause: err}
	}
	next := stateOf(key, token, claims)
	// Only a newer certificate may correct the latest time seen.
	if saved, _ := c.load(); next.Issued <= saved.Issued {
		next.Issued, next.Seen, next.Skew = saved.Issued, saved.Seen, saved.Skew
	}
	status, now := c.judge(next)
	if status.Valid() {
		next.Seen = now
		status.Cause = c.adopt(next)
	}
	return status
}

// judge also returns the time that it went by, if it came to need one.
func (c *Client) judge(s state) (Status, int64) {
	claims, err := c.verify(s.Certificate, s.Key)
	if err != nil {
		return Status{Reason: reasonOf(err), Offline: true, Cause: err}, 0
	}
	now, ok := s.time(c.options.Now().Unix())
	switch {
	case !ok:
		return Status{Reason: ClockTurnedBack, Offline: true}, 0
	case now >= claims.Expiry:
		return Status{Reason: CertificateExpired, Offline: true}, now
	}
	return Status{Reason: Valid, Offline: true, Key: s.Key, License: claims.License}, now
}

// time reads a clock that may still be as wrong as when the server last answered,
// or may have been set right since. It takes the earlier reading that is credible.
func (s state) time(clock int64) (now int64, ok bool) {
	for _, reading := range []int64{min(clock, clock-s.Skew), max(clock, clock-s.Skew)} {
		if reading >= s.Seen-honestSkew {
			return max(reading, s.Seen), true
		}
	}
	return 0, false
}
