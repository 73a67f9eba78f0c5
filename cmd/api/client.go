package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	// maxTries is how often a call is sent before its error is returned.
	maxTries = 4
	// maxTriesWhenLimited is higher, because waiting always gets past a rate limit.
	maxTriesWhenLimited = 30
)

// client calls the API.
type client struct {
	url, token string
	http       *http.Client
}

func newClient(environ []string) (client, error) {
	settings := env.ToMap(environ)
	c := client{
		url:   strings.TrimSuffix(strings.TrimRight(field.Trim(settings["KEYWARD_URL"]), "/"), "/api"),
		token: field.Unwrap(settings["KEYWARD_TOKEN"]),
	}
	if u, err := url.Parse(c.url); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return c, errors.New("set KEYWARD_URL to the server, such as https://licenses.example.com")
	}
	if c.token == "" {
		return c, errors.New("set KEYWARD_TOKEN to a token of the consumer")
	}
	c.http = &http.Client{
		// A redirect would turn an import into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, ResponseHeaderTimeout: 3 * time.Minute},
	}
	return c, nil
}

// call returns the body of a 200 response. It retries failures that may be temporary, with the same
// idempotency key each time.
func (c client) call(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	key := rand.Text()
	for try := 1; ; try++ {
		req, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+c.token)
		if method == http.MethodPost {
			req.Header.Set("Idempotency-Key", key)
		}
		wait := time.Duration(try) * time.Second / 2
		tries := maxTries
		resp, err := c.http.Do(req)
		if err == nil && resp.StatusCode == http.StatusOK {
			return resp.Body, nil
		}
		if err == nil {
			if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
				wait = min(time.Duration(seconds)*time.Second, time.Minute)
			}
			tries = triesFor(resp.StatusCode)
			err = responseError(resp)
		}
		if try >= tries {
			return nil, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// triesFor returns how often to send a call that is answered with the given status.
func triesFor(status int) int {
	switch {
	case status == http.StatusTooManyRequests:
		return maxTriesWhenLimited
	case status == http.StatusConflict, status >= http.StatusInternalServerError:
		return maxTries
	default:
		return 1
	}
}

// responseError describes a response other than 200, and closes its body.
func responseError(resp *http.Response) error {
	defer resp.Body.Close()
	var problem fault.Error
	if json.UnmarshalRead(io.LimitReader(resp.Body, 1<<20), &problem) != nil || problem.Detail == "" {
		return fmt.Errorf("%s answered %s", resp.Request.URL.Redacted(), resp.Status)
	}
	return fmt.Errorf("the server answered %d: %s", resp.StatusCode, problem.Detail)
}
