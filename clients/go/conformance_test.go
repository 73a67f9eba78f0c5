package keyward

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

type suite struct {
	Time  int64
	Nonce string
	Cases []testCase
}

type testCase struct {
	Name       string
	PublicKeys json.RawMessage `json:"public_keys"`
	Saved      string
	Steps      []step
}

type step struct {
	Do, Key, Certificate, Plan, Email string

	Clock int64
	App   struct {
		Consumer, Fingerprint, Domain, Label, Product string

		ReleasedAt time.Time `json:"released_at"`
	}
	Exchanges []exchange
	Want      struct {
		Reason         Reason
		Offline, Fails bool
		GenericMessage bool `json:"generic_message"`
		Plan           string
		Has            map[string]bool
		Cause          bool
		InGrace        bool      `json:"in_grace"`
		GraceUntil     time.Time `json:"grace_until"`
		Meters         map[string]Meter
	}
}

type exchange struct {
	Path    string
	Request map[string]any
	Status  int
	Body    string
}

// script is a server that expects certain requests, in order.
type script struct {
	t    *testing.T
	left []exchange
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	if len(s.left) == 0 {
		s.t.Fatalf("unexpected request to %s", r.URL)
	}
	next := s.left[0]
	s.left = s.left[1:]
	var sent map[string]any
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || r.URL.Path != next.Path || !reflect.DeepEqual(sent, next.Request) {
		s.t.Fatalf("sent %s %v, want %s %v", r.URL.Path, sent, next.Path, next.Request)
	}
	if next.Status == 0 {
		return nil, errors.New("no answer")
	}
	return &http.Response{StatusCode: next.Status, Body: io.NopCloser(strings.NewReader(next.Body))}, nil
}

func readSuite(t *testing.T, name string) (s suite) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../conformance", name))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil || len(s.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return s
}

// client returns the product as it is at a step, newly started.
func (s suite) client(t *testing.T, of testCase, step step, store Store, server http.RoundTripper) *Client {
	t.Helper()
	app := step.App
	c, err := New(Options{
		URL: "https://keyward.test/", Consumer: app.Consumer, PublicKeys: of.PublicKeys, Store: store,
		Fingerprint: app.Fingerprint, Domain: app.Domain, Label: app.Label, Product: app.Product, ReleasedAt: app.ReleasedAt,
		HTTPClient: &http.Client{Transport: server}, Now: func() time.Time { return time.Unix(s.Time+step.Clock, 0) },
	})
	if err != nil {
		t.Fatal(err)
	}
	c.nonce = func() string { return s.Nonce }
	return c
}

func (s step) run(t *testing.T, c *Client) Status {
	switch s.Do {
	case "activate":
		return c.Activate(t.Context(), s.Key)
	case "trial":
		return c.StartTrial(t.Context(), s.Plan, s.Email)
	case "install":
		return c.Install(s.Key, []byte(s.Certificate))
	case "check":
		return c.Check(t.Context())
	case "release":
		if err := c.Release(t.Context()); (err != nil) != s.Want.Fails {
			t.Errorf("Release returned %v", err)
		}
	case "deactivate":
		if err := c.Deactivate(t.Context()); (err != nil) != s.Want.Fails {
			t.Errorf("Deactivate returned %v", err)
		}
	}
	return c.CheckOffline()
}

func TestConformance(t *testing.T) { runCases(t, readSuite(t, "cases.json")) }

func TestTheStateOfAReleasedLibraryOpens(t *testing.T) { runCases(t, readSuite(t, "released.json")) }

func runCases(t *testing.T, suite suite) {
	for _, c := range suite.Cases {
		t.Run(c.Name, func(t *testing.T) {
			store := File(filepath.Join(t.TempDir(), "new", "license.json"))
			if c.Saved != "" {
				if err := store.Save([]byte(c.Saved)); err != nil {
					t.Fatal(err)
				}
			}
			for i, step := range c.Steps {
				server := &script{t, step.Exchanges}
				got, want := step.run(t, suite.client(t, c, step, store, server)), step.Want
				if got.Reason != want.Reason || got.Offline != want.Offline || got.Valid() != (want.Reason == "valid") || len(server.left) > 0 {
					t.Fatalf("step %d: got %+v with %d requests unsent, want %+v", i+1, got, len(server.left), want)
				}
				if strings.Contains(got.Message(), "(") != want.GenericMessage || want.Plan != "" && got.License.Plan != want.Plan {
					t.Errorf("step %d: the message is %q and the plan %q", i+1, got.Message(), got.License.Plan)
				}
				if want.Cause && got.Cause == nil {
					t.Errorf("step %d: the status has no cause", i+1)
				}
				license := got.License
				if license.InGrace != want.InGrace || !license.GraceUntil.Equal(want.GraceUntil) || !maps.Equal(license.Meters, want.Meters) {
					t.Errorf("step %d: got the license %+v, want %+v", i+1, license, want)
				}
				for name, granted := range want.Has {
					if got.Has(name) != granted {
						t.Errorf("step %d: Has(%q) is %t", i+1, name, !granted)
					}
				}
			}
		})
	}
}
