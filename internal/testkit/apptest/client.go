package apptest

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"keyward/api/apitest"
)

// Client calls one replica. Its methods never stop the test, so any goroutine
// may use them: a request that gets no answer has an Answer with Err set.
type Client struct {
	replica *Replica
	header  http.Header
}

// Client returns a client with the given token, or with none if it is empty.
func (c *Cluster) Client(token string) Client {
	client := Client{replica: c.Replica, header: http.Header{}}
	if token == "" {
		return client
	}
	c.logs.forbid(token)
	return client.With("Authorization", "Bearer "+token)
}

// On returns a copy of the client that calls another replica.
func (c Client) On(r *Replica) Client {
	c.replica = r
	return c
}

// With returns a copy of the client that also sends a header.
func (c Client) With(name, value string) Client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// Keyed returns a copy of the client that sends an Idempotency-Key.
func (c Client) Keyed(key string) Client { return c.With("Idempotency-Key", key) }

// Async returns a copy of the client that asks for its creates to be queued.
func (c Client) Async() Client { return c.With("Prefer", "respond-async") }

// Get sends a GET.
func (c Client) Get(path string) Answer { return c.Do(http.MethodGet, path, "") }

// Post sends a POST.
func (c Client) Post(path, body string) Answer { return c.Do(http.MethodPost, path, body) }

// Patch sends a PATCH.
func (c Client) Patch(path, body string) Answer { return c.Do(http.MethodPatch, path, body) }

// Delete sends a DELETE.
func (c Client) Delete(path string) Answer { return c.Do(http.MethodDelete, path, "") }

// Go is Do in the background.
func (c Client) Go(method, path, body string) <-chan Answer {
	answer := make(chan Answer, 1)
	go func() { answer <- c.Do(method, path, body) }()
	return answer
}

// Do sends body unchanged, and checks the answer against api/openapi.yaml.
func (c Client) Do(method, path, body string) Answer {
	c.replica.cluster.t.Helper()
	return c.DoUntil(c.replica.cluster.t.Context(), method, path, body)
}

// DoUntil is Do for a client that hangs up when ctx ends.
func (c Client) DoUntil(ctx context.Context, method, path, body string) Answer {
	cluster := c.replica.cluster
	cluster.t.Helper()
	a := Answer{request: fmt.Sprintf("%s %.200s", method, path)}
	req, err := http.NewRequestWithContext(ctx, method, c.replica.URL+path, strings.NewReader(body))
	if err != nil {
		a.Err = err
		return a
	}
	req.Header = c.header.Clone()
	if err := a.receive(c.replica.http, req); err != nil {
		a.Err = err
		return a
	}
	cluster.logs.forbidSecretsIn([]byte(body))
	cluster.logs.forbidSecretsIn(a.Body)
	apitest.Check(cluster.t, req, a.Status, a.Header, a.Body)
	return a
}

func (a *Answer) receive(client *http.Client, req *http.Request) error {
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	a.Status = resp.StatusCode
	a.Header = resp.Header
	a.Body, err = io.ReadAll(resp.Body)
	if err != nil || a.Header.Get("Content-Encoding") != "gzip" {
		return err
	}
	plain, err := gzip.NewReader(bytes.NewReader(a.Body))
	if err != nil {
		return err
	}
	a.Body, err = io.ReadAll(plain)
	return err
}
