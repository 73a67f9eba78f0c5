// Package stripesim builds and signs made-up Stripe events, for tests and for `keyward dev`. It is written
// from Stripe's documentation, and shares no code with package stripe, which reads the events.
package stripesim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

// Account is a Stripe account with one webhook endpoint.
type Account struct {
	Secret   string
	Livemode bool
	// BeforeBasil gives events the shape that they had before the API version 2025-03-31.basil.
	BeforeBasil bool
}

// Event is the body of one delivery. Each event that an Account builds has a new id.
type Event []byte

// NewID returns a random id with a prefix such as "sub_".
func NewID(prefix string) string { return prefix + rand.Text() }

// Signature returns the Stripe-Signature header of a delivery at the given time.
func (a Account) Signature(e Event, at time.Time) string {
	mac := hmac.New(sha256.New, []byte(a.Secret))
	fmt.Fprintf(mac, "%d.%s", at.Unix(), e)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}

// Send delivers events to an endpoint in order, and stops at the first that is refused.
func (a Account) Send(ctx context.Context, url string, events ...Event) error {
	for _, e := range events {
		if err := a.send(ctx, url, e); err != nil {
			return err
		}
	}
	return nil
}

func (a Account) send(ctx context.Context, url string, e Event) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(e))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	req.Header.Set("Stripe-Signature", a.Signature(e, time.Now()))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, 4<<10))
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the endpoint answered %s: %s", resp.Status, answer)
	}
	return err
}

type envelope[Object any] struct {
	ID         string `json:"id"`
	Object     string `json:"object"`
	APIVersion string `json:"api_version"`
	Type       string `json:"type"`
	Created    int64  `json:"created"`
	Livemode   bool   `json:"livemode"`
	Data       struct {
		Object Object `json:"object"`
	} `json:"data"`
}

func newEvent[Object any](a Account, kind string, at time.Time, object Object) Event {
	e := envelope[Object]{
		ID: NewID("evt_"), Object: "event", APIVersion: "2026-03-25.dahlia", Type: kind, Created: unixOrNow(at), Livemode: a.Livemode,
	}
	if a.BeforeBasil {
		e.APIVersion = "2025-02-24.acacia"
	}
	e.Data.Object = object
	body, _ := json.Marshal(e) // The objects hold only strings, numbers and booleans.
	return body
}

func unixOrNow(t time.Time) int64 { return cmp.Or(t, time.Now()).Unix() }

// orNull returns nil for a zero value, which Stripe sends as null.
func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

type priceJSON struct {
	ID string `json:"id"`
}

type metadataJSON struct {
	Plan string `json:"keyward_plan,omitzero"`
}

type listJSON[Item any] struct {
	Data    []Item `json:"data"`
	HasMore bool   `json:"has_more"`
}
