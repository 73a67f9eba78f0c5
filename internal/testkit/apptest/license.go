package apptest

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// License is a license as the API shows it.
type License struct {
	ID        string    `json:"id"`
	Key       string    `json:"key"`
	Name      string    `json:"name"`
	Domains   []string  `json:"domains"`
	CreatedAt time.Time `json:"created_at"`
}

// Path returns where its consumer finds the license.
func (l License) Path() string { return "/api/licenses/" + l.ID }

// Issue creates a license that is named after its one domain.
func (c Client) Issue(t testing.TB, domain string) License {
	t.Helper()
	return c.Create(t, fmt.Sprintf(`{"name": %q, "domain": %[1]q}`, domain))
}

// Create creates a license with the fields in body.
func (c Client) Create(t testing.TB, body string) License {
	t.Helper()
	return Data[License](t, c.Post("/api/licenses", body).Is(t, http.StatusCreated))
}

// Licenses returns the first page of the caller's licenses.
func (c Client) Licenses(t testing.TB) []License {
	t.Helper()
	return Data[[]License](t, c.Get("/api/licenses"))
}

// Activation is a seat as the API shows it.
type Activation struct {
	ID, Fingerprint, Domain, Label string
	CreatedAt                      time.Time `json:"created_at"`
}
