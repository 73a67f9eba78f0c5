package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/event"
)

const (
	// timeout bounds one attempt.
	timeout = 15 * time.Second
	// maxRetryAfter bounds the pause that an endpoint can ask for.
	maxRetryAfter = 6 * time.Hour
)

// payload is the form that the specification recommends.
type payload struct {
	Type      event.Type  `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      event.Event `json:"data"`
}

// newTransport uses no proxy, which would dial on Keyward's behalf, unchecked.
func newTransport(r reach) *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Control: r.control, Timeout: timeout}).DialContext,
		TLSHandshakeTimeout:    timeout,
		MaxResponseHeaderBytes: 32 << 10,
		MaxIdleConns:           200,
		MaxIdleConnsPerHost:    perEndpoint,
		IdleConnTimeout:        30 * time.Second,
	}
}

// answer is what counts of an endpoint's reply. It is zero if none came.
type answer struct {
	status int
	// retryAfter is set only with a failure.
	retryAfter time.Duration
}

// send posts an event once, and follows no redirect. Only a 2xx is a success.
func send(ctx context.Context, transport http.RoundTripper, to endpoint, e event.Event) (answer, error) {
	body, err := json.Marshal(payload{Type: e.Type, Timestamp: e.CreatedAt, Data: e})
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, to.key)
	fmt.Fprintf(mac, "%s.%s.%s", e.ID, now, body)
	req.Header = to.header.Clone()
	maps.Copy(req.Header, http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"keyward"}, "Webhook-Id": {e.ID}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	})

	resp, err := transport.RoundTrip(req)
	switch {
	case errors.Is(err, errPrivate):
		return answer{}, errPrivate
	case errors.Is(err, context.DeadlineExceeded):
		return answer{}, fmt.Errorf("no answer came within %s", timeout)
	case err != nil:
		return answer{}, err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // lets the connection be used again
	a := answer{status: resp.StatusCode}
	if a.status/100 == 2 {
		return a, nil
	}
	a.retryAfter = retryAfter(resp.Header.Get("Retry-After"), time.Now())
	return a, fmt.Errorf("the endpoint answered %d", a.status)
}

// retryAfter reads seconds or a date. Anything else asks for no pause.
func retryAfter(value string, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		wait = date.Sub(now)
	}
	return min(max(wait, 0), maxRetryAfter)
}
