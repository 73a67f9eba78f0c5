package keyward

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// firstCase returns a good activation, and the good check that follows it.
func firstCase(t *testing.T) (s suite, activate, check step) {
	t.Helper()
	s = readSuite(t, "cases.json")
	return s, s.Cases[0].Steps[0], s.Cases[0].Steps[1]
}

func TestEachRequestHasANewNonce(t *testing.T) {
	s, activate, _ := firstCase(t)
	bodies := map[string]bool{}
	c := s.client(t, s.Cases[0], activate, File(filepath.Join(t.TempDir(), "license.json")), roundTrip(func(r *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(r.Body)
		bodies[string(body)] = true
		return nil, errors.Join(err, errors.New("no answer"))
	}))
	c.nonce = newNonce
	c.Activate(t.Context(), activate.Key)
	c.Activate(t.Context(), activate.Key)
	if len(bodies) != 2 {
		t.Errorf("want two different requests for a certificate, got %v", bodies)
	}
}

func TestTheProductMustBeChosen(t *testing.T) {
	s, activate, _ := firstCase(t)
	_, err := New(Options{Consumer: activate.App.Consumer, PublicKeys: s.Cases[0].PublicKeys, Store: File("license.json")})
	if err == nil || !strings.Contains(err.Error(), "AnyProduct") {
		t.Errorf("got %v", err)
	}
}

func TestAStoreThatCannotSaveLocksNobodyOut(t *testing.T) {
	s, activate, _ := firstCase(t)
	directory := File(t.TempDir())
	if got := activate.run(t, s.client(t, s.Cases[0], activate, directory, &script{t, activate.Exchanges})); !got.Valid() || got.Cause == nil {
		t.Errorf("want a valid status with a cause, got %+v", got)
	}
}

func TestADamagedFileIsReplaced(t *testing.T) {
	s, activate, _ := firstCase(t)
	path := filepath.Join(t.TempDir(), "license.json")
	if err := os.WriteFile(path, []byte(`{"key": "`), 0o600); err != nil {
		t.Fatal(err)
	}
	c := s.client(t, s.Cases[0], activate, File(path), &script{t, activate.Exchanges})
	before, _, after := c.Check(t.Context()), activate.run(t, c), c.CheckOffline()
	if before.Reason != NoLicense || !after.Valid() {
		t.Errorf("got %+v, and then %+v", before, after)
	}
}

func TestASlowCheckDoesNotUndoADeactivation(t *testing.T) {
	s, activate, check := firstCase(t)
	store := File(filepath.Join(t.TempDir(), "license.json"))
	activate.run(t, s.client(t, s.Cases[0], activate, store, &script{t, activate.Exchanges}))
	var c *Client
	c = s.client(t, s.Cases[0], check, store, roundTrip(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/api/deactivate" {
			return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
		}
		if err := c.Deactivate(t.Context()); err != nil {
			t.Error(err)
		}
		return (&script{t, check.Exchanges}).RoundTrip(r)
	}))
	c.Check(t.Context())
	if got := c.CheckOffline(); got.Reason != NoLicense {
		t.Errorf("got %+v", got)
	}
}
