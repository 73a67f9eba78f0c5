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
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/event"
)

// timeout bounds one attempt.
const timeout = 15 * time.Second

// payload is the form that the specification recommends.
type payload struct {
	Type      event.Type  `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      event.Event `json:"data"`
}

// newTransport uses no proxy, which would dial on Keyward's behalf, unchecked.
func newTransport(r reach) *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Control: r.control, Timeout: timeout}).DialContext,
		TLSHandshakeTimeout: timeout,
		MaxIdleConnsPerHost: perEndpoint,
		IdleConnTimeout:     30 * time.Second,
	}
}

// send posts an event once, and follows no redirect. Only a 2xx is a success.
func send(ctx context.Context, transport http.RoundTripper, url string, key []byte, e event.Event) (status int, err error) {
	body, err := json.Marshal(payload{Type: e.Type, Timestamp: e.CreatedAt, Data: e})
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", e.ID, now, body)
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"keyward"}, "Webhook-Id": {e.ID}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}

	resp, err := transport.RoundTrip(req)
	switch {
	case errors.Is(err, errPrivate):
		return 0, errPrivate
	case errors.Is(err, context.DeadlineExceeded):
		return 0, fmt.Errorf("no answer came within %s", timeout)
	case err != nil:
		return 0, err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // lets the connection be used again
	if resp.StatusCode/100 != 2 {
		err = fmt.Errorf("the endpoint answered %d", resp.StatusCode)
	}
	return resp.StatusCode, err
}
