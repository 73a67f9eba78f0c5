package keyward

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const maxReply = 1 << 20

const (
	// licenseInvalid is the error code of a problem document that has a verdict.
	licenseInvalid = "license_invalid"
	// validationFailed is the error code for a request with a missing or wrong field.
	validationFailed = "validation_failed"
)

var errUnexpectedReply = errors.New("the reply is not Keyward's")

// defaultHTTPClient follows no redirects. Requests carry the license key, which must not be sent on
// to another host, such as a captive portal.
var defaultHTTPClient = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type request struct {
	Consumer    string    `json:"consumer"`
	Key         string    `json:"key,omitzero"`
	Fingerprint string    `json:"fingerprint,omitzero"`
	Domain      string    `json:"domain,omitzero"`
	Label       string    `json:"label,omitzero"`
	Product     string    `json:"product,omitzero"`
	ReleasedAt  time.Time `json:"released_at,omitzero"`
	Nonce       string    `json:"nonce,omitzero"`
	KnownKeys   []string  `json:"known_keys,omitzero"`
	Heartbeat   bool      `json:"heartbeat,omitzero"`
	Plan        string    `json:"plan,omitzero"`
	Email       string    `json:"email,omitzero"`
}

type reply struct {
	Key         string `json:"key"`
	Certificate string `json:"certificate"`
}

type problem struct {
	Status    int    `json:"status"`
	Code      Reason `json:"code"`
	Detail    string `json:"detail"`
	Verdict   Reason `json:"verdict"`
	Refusal   string `json:"refusal"`
	RequestID string `json:"request_id"`
}

// post sends r on behalf of this installation.
func (c *Client) post(ctx context.Context, route string, r request) (reply, error) {
	o := c.options
	r.Consumer = o.Consumer
	r.Fingerprint = o.Fingerprint
	r.Domain = o.Domain
	body, err := json.Marshal(r)
	if err != nil {
		return reply{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(o.URL, "/")+"/api/"+route, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := o.HTTPClient.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNoContent {
		return reply{}, nil
	}

	var document struct {
		problem
		Data *reply `json:"data"`
	}
	err = json.NewDecoder(io.LimitReader(resp.Body, maxReply)).Decode(&document)
	switch {
	case err == nil && resp.StatusCode < 300 && document.Data != nil:
		return *document.Data, nil
	case err == nil && document.Status == resp.StatusCode && document.RequestID != "":
		return reply{}, document.failure()
	}
	return reply{}, fmt.Errorf("%s: %w", resp.Status, errUnexpectedReply)
}

// failure turns the server's problem document into an error with a Reason.
func (p problem) failure() *reasonError {
	f := &reasonError{
		reason:       Rejected,
		code:         p.Code,
		refusalToken: p.Refusal,
		cause:        fmt.Errorf("%s: %s (request %s)", p.Code, p.Detail, p.RequestID),
	}
	switch {
	case p.Status == http.StatusTooManyRequests, p.Status >= 500:
		f.reason = Unreachable
	case p.Code == licenseInvalid && p.Verdict != "" && p.Verdict != Valid:
		f.reason = p.Verdict
	case p.Code == ActivationLimit, p.Code == TrialUsed:
		f.reason = p.Code
	}
	return f
}
