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

// payload is the body that the Standard Webhooks specification recommends.
type payload struct {
	Type      event.Type  `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      event.Event `json:"data"`
}

// newTransport ignores HTTP_PROXY, because a proxy would dial addresses that Keyward has not checked.
func newTransport(allowed allowlist) *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Control: allowed.checkDial, Timeout: timeout}).DialContext,
		TLSHandshakeTimeout:    timeout,
		MaxResponseHeaderBytes: 32 << 10,
		MaxIdleConns:           200,
		MaxIdleConnsPerHost:    perURL,
		IdleConnTimeout:        30 * time.Second,
	}
}

// answer is the part of an endpoint's reply that Keyward uses. It is zero if no reply came.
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
		"Content-Type":      {"application/json"},
		"User-Agent":        {"keyward"},
		"Webhook-Id":        {e.ID},
		"Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	})

	resp, err := transport.RoundTrip(req)
	if err != nil {
		return answer{}, explain(err, to)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // Reading the body lets the connection be reused.
	a := answer{status: resp.StatusCode}
	if a.status/100 == 2 {
		return a, nil
	}
	a.retryAfter = retryAfter(resp.Header.Get("Retry-After"), time.Now())
	return a, fmt.Errorf("the endpoint answered %d", a.status)
}

// retryAfter parses a Retry-After header, which holds seconds or a date. It returns 0 for anything else.
func retryAfter(value string, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		wait = date.Sub(now)
	}
	return min(max(wait, 0), maxRetryAfter)
}
