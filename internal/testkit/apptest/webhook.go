package apptest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// These settings let an admin's webhooks, and consumers' own, reach an Endpoint.
const (
	Loopback    = "WEBHOOK_ALLOW=127.0.0.1/32"
	OwnLoopback = "WEBHOOK_ALLOW_OWN=127.0.0.1/32"
)

// Endpoint is a loopback server that receives webhooks.
type Endpoint struct {
	URL string
	// Deliveries receives each request as soon as it arrives, before the endpoint answers.
	Deliveries chan Delivery
}

// Delivery is a request that an Endpoint received.
type Delivery struct {
	Header http.Header
	Body   []byte
}

// Listen starts an endpoint, which answers 200 if answer is nil.
func Listen(t testing.TB, answer http.HandlerFunc) Endpoint {
	t.Helper()
	deliveries := make(chan Delivery, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		deliveries <- Delivery{Header: r.Header, Body: body}
		if answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return Endpoint{URL: server.URL, Deliveries: deliveries}
}

// Event returns the event that was delivered.
func (d Delivery) Event(t testing.TB) Event {
	t.Helper()
	var payload struct{ Data Event }
	require.NoError(t, json.Unmarshal(d.Body, &payload))
	return payload.Data
}

// Webhook is a webhook as the API shows it.
type Webhook struct {
	// Path is where its maker finds it.
	Path string `json:"-"`

	ID          string     `json:"id"`
	URL         string     `json:"url"`
	Events      []string   `json:"events"`
	Secret      string     `json:"secret"`
	HeaderNames []string   `json:"header_names"`
	Active      bool       `json:"active"`
	PausedUntil *time.Time `json:"paused_until"`
	TokenID     string     `json:"token_id"`
}

// AddWebhook sends a consumer's events of the given types to an endpoint. With no types, it sends all
// events.
func (c *Cluster) AddWebhook(t testing.TB, owner Consumer, to Endpoint, events ...string) Webhook {
	t.Helper()
	return addWebhook(t, c.Admin.Client, owner.Path()+"/webhooks", to, events)
}

// AddOwnWebhook is AddWebhook without an admin.
func (c Consumer) AddOwnWebhook(t testing.TB, to Endpoint, events ...string) Webhook {
	t.Helper()
	return addWebhook(t, c.Client, "/api/webhooks", to, events)
}

func addWebhook(t testing.TB, caller Client, path string, to Endpoint, events []string) Webhook {
	t.Helper()
	body, err := json.Marshal(struct {
		URL    string   `json:"url"`
		Events []string `json:"events,omitempty"`
	}{to.URL, events})
	require.NoError(t, err)
	hook := Data[Webhook](t, caller.Post(path, string(body)).Is(t, http.StatusCreated))
	hook.Path = path + "/" + hook.ID
	return hook
}
