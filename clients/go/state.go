package keyward

import "encoding/json"

// backdating is the number of seconds by which the server sets a certificate's iat claim before the
// real time of issue.
const backdating = 5 * 60

// state is what a Store holds. Its times are Unix seconds by the server's clock.
type state struct {
	Key         string `json:"key"`
	Certificate string `json:"certificate"`
	// Refusal is why the certificate was dropped, or why RefusedBuild may not use it.
	Refusal Reason `json:"refusal"`
	// RefusedBuild is set if the refusal concerns only one build of the product.
	RefusedBuild string `json:"refused_build"`
	// Lease is the length of a floating seat's lease, in seconds. It is kept when the certificate
	// is dropped, so that KeepAlive soon tries to take a lost seat again.
	Lease int64 `json:"lease"`
	// Issued is when the newest certificate was signed.
	Issued int64 `json:"issued"`
	// Seen is the latest time that the client has observed. It reveals a clock that was turned
	// back.
	Seen int64 `json:"seen"`
	// Skew is how far the local clock was ahead when the server last answered.
	Skew int64 `json:"skew"`
}

func stateOf(key, token string, c claims) state {
	issued := c.IssuedAt + backdating
	return state{Key: key, Certificate: token, Lease: c.SeatLease, Issued: issued, Seen: issued}
}

// refuse records a refusal. A refusal that concerns only this build keeps the certificate, so that
// the customer can go back to an earlier build while offline.
func (s *state) refuse(reason Reason, build string) {
	s.Refusal = reason
	if reason == VersionNotCovered || reason == ProductMismatch {
		s.RefusedBuild = build
		return
	}
	s.RefusedBuild = ""
	s.Certificate = ""
}

// hasCertificateFor reports whether a certificate is saved that the build has not been refused.
func (s *state) hasCertificateFor(build string) bool {
	return s.Certificate != "" && (s.Refusal == "" || s.RefusedBuild != build)
}

func (c *Client) load() (state, error) {
	c.storeMu.Lock()
	defer c.storeMu.Unlock()
	return c.read()
}

// replaceState saves s in place of whatever is saved, and wakes KeepAlive.
func (c *Client) replaceState(s state) error {
	c.storeMu.Lock()
	defer c.storeMu.Unlock()
	select {
	case c.licenseChanged <- struct{}{}:
	default:
	}
	return c.write(s)
}

// updateState applies change to the saved state of key. It does nothing if another key was saved in
// the meantime, as can happen during a slow request.
func (c *Client) updateState(key string, change func(*state)) error {
	c.storeMu.Lock()
	defer c.storeMu.Unlock()
	s, err := c.read()
	if s.Key != key {
		return err
	}
	change(&s)
	return c.write(s)
}

func (c *Client) read() (s state, err error) {
	data, err := c.options.Store.Load()
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

func (c *Client) write(s state) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return c.options.Store.Save(data)
}
