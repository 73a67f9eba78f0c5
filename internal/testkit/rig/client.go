package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// NewHTTPClient returns a client that uses no proxy, and keeps enough
// connections for a load test.
func NewHTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512}}
}

// Client calls one replica with one token. Only the context limits a call.
type Client struct {
	replica *Replica
	token   string
}

// Request is a call to the API. An empty Method is GET.
type Request struct {
	Method string
	Path   string
	Header http.Header
	Body   string
}

// Answer is a response, read to its end.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do sends a request. It returns an error only if no answer came, so an error status is not an error.
func (c Client) Do(ctx context.Context, r Request) (Answer, error) {
	base := c.replica.URL()
	if base == "" {
		return Answer{}, ErrDown
	}
	return r.Send(ctx, c.replica.rig.http, base, c.token)
}

// Send is [Client.Do] for any server, such as the provider.
func (r Request) Send(ctx context.Context, client *http.Client, baseURL, token string) (Answer, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, baseURL+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return Answer{}, err
	}
	maps.Copy(req.Header, r.Header)
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := client.Do(req)
	if err != nil {
		return Answer{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return Answer{}, err
	}
	return Answer{Status: res.StatusCode, Header: res.Header, Body: body}, nil
}

// Problem is the part of a problem document that a client acts on.
type Problem struct {
	Code      string `json:"code"`
	Detail    string `json:"detail"`
	LicenseID string `json:"license_id"`
}

// Problem decodes the answer's problem document. It returns the zero value if there is none.
func (a Answer) Problem() Problem {
	var p Problem
	if json.Unmarshal(a.Body, &p) != nil {
		return Problem{}
	}
	return p
}

// RetryAfter returns the wait in the Retry-After header, or zero if there is none.
func (a Answer) RetryAfter() time.Duration {
	seconds, _ := strconv.Atoi(a.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}

type envelope[T any] struct {
	Data T `json:"data"`
	Meta struct {
		NextCursor string `json:"next_cursor"`
	} `json:"meta"`
}

// Data decodes the data of a success. Any other answer is an error.
func Data[T any](a Answer) (T, error) {
	e, err := decodeEnvelope[T](a)
	return e.Data, err
}

func decodeEnvelope[T any](a Answer) (e envelope[T], err error) {
	if a.Status >= http.StatusMultipleChoices {
		return e, fmt.Errorf("answered %d: %s", a.Status, a.Body)
	}
	err = json.Unmarshal(a.Body, &e)
	return e, err
}

func call[T any](ctx context.Context, c Client, r Request) (envelope[T], error) {
	a, err := c.Do(ctx, r)
	if err != nil {
		return envelope[T]{}, err
	}
	return decodeEnvelope[T](a)
}
