package keyward

import "encoding/json"

// backdating is how many seconds before the real time of issue the server puts iat.
const backdating = 5 * 60

// state is what a Store holds. Its times are Unix seconds by the server's clock.
type state struct {
	Key         string `json:"key"`
	Certificate string `json:"certificate"`
	// Refusal is why the certificate was dropped.
	Refusal Reason `json:"refusal"`
	// Lease outlives the certificate, so that a lost floating seat is taken again.
	Lease int64 `json:"lease"`
	// Issued is when the newest certificate was signed, and Seen is the latest time seen.
	Issued int64 `json:"issued"`
	Seen   int64 `json:"seen"`
	// Skew is how far the local clock was ahead when the server last answered.
	Skew int64 `json:"skew"`
}

func stateOf(key, token string, c claims) state {
	issued := c.IssuedAt + backdating
	return state{Key: key, Certificate: token, Lease: c.SeatLease, Issued: issued, Seen: issued}
}

func (c *Client) load() (state, error) {
	c.storing.Lock()
	defer c.storing.Unlock()
	return c.read()
}

// adopt replaces whatever is saved.
func (c *Client) adopt(s state) error {
	c.storing.Lock()
	defer c.storing.Unlock()
	select {
	case c.adopted <- struct{}{}:
	default:
	}
	return c.write(s)
}

// amend changes what is saved, unless another key took its place during a slow request.
func (c *Client) amend(key string, change func(*state)) error {
	c.storing.Lock()
	defer c.storing.Unlock()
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
