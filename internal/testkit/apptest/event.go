package apptest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Event is an event as the API shows it.
type Event struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	ConsumerID string    `json:"consumer_id"`
	SubjectID  string    `json:"subject_id"`
	Actor      Actor     `json:"actor"`
	Data       Details   `json:"data"`
	CreatedAt  time.Time `json:"created_at"`
}

// Actor is who caused an event.
type Actor struct {
	Type       string `json:"type"`
	ConsumerID string `json:"consumer_id"`
	TokenID    string `json:"token_id"`
	RequestID  string `json:"request_id"`
}

// Details is the data of an event.
type Details struct {
	Name         string   `json:"name"`
	Domains      []string `json:"domains"`
	Reference    string   `json:"reference"`
	Changed      []string `json:"changed"`
	ActivationID string   `json:"activation_id"`
	Fingerprint  string   `json:"fingerprint"`
	OperationID  string   `json:"operation_id"`
	LicenseID    string   `json:"license_id"`
	Kind         string   `json:"kind"`
	Code         string   `json:"code"`
	Created      int      `json:"created"`
	Existing     int      `json:"existing"`
	Failed       int      `json:"failed"`
}

// Trail follows a list of events by its cursor.
type Trail struct {
	client       Client
	path, cursor string
}

// Follow returns a trail that has already read the events at path, so News reports only later events.
func (c Client) Follow(t testing.TB, path string) *Trail {
	t.Helper()
	trail := &Trail{client: c, path: path}
	trail.News(t)
	return trail
}

// On returns a copy of the trail that reads from another replica.
func (tr *Trail) On(r *Replica) *Trail {
	return &Trail{client: tr.client.On(r), path: tr.path, cursor: tr.cursor}
}

// News returns the events since the last call.
func (tr *Trail) News(t testing.TB) (news []Event) {
	t.Helper()
	for {
		answer := tr.client.Get(tr.path + "?per_page=3&cursor=" + tr.cursor)
		page := Data[[]Event](t, answer)
		tr.cursor = answer.Meta(t).NextCursor
		news = append(news, page...)
		if len(page) < 3 {
			return news
		}
	}
}

// OnlyEvent stops t unless the trail has gained exactly one event, of the given type.
func OnlyEvent(t testing.TB, trail *Trail, eventType string) Event {
	t.Helper()
	news := trail.News(t)
	require.Equal(t, []string{eventType}, EventTypes(news))
	return news[0]
}

// EventTypes returns the type of each event.
func EventTypes(news []Event) (types []string) {
	for _, e := range news {
		types = append(types, e.Type)
	}
	return types
}
