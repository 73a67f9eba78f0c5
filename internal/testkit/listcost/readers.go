package listcost

import (
	"context"
	"fmt"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/local"
	"keyward/internal/provider/operation"
)

// reader reads a page through the product's own code, and returns its length.
type reader func(context.Context, *postgres.DB, page) (int, error)

type page struct {
	limit int
	// at is the number of the license at whose age the page starts, or 0 for a first page.
	at int
}

// after returns the page's cursor, in a list whose cursors have this form.
func (p page) after(c cursor.Cursor) cursor.Cursor {
	if p.at == 0 {
		return cursor.Cursor{}
	}
	return c
}

func (p page) afterTime() cursor.Cursor {
	return p.after(cursor.At(time.Unix(1.7e9+int64(p.at), 0), "z"))
}

func licenses(consumerID string, q license.Query) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		q.After = p.afterTime()
		q.Limit = p.limit
		if q.ByExpiry() {
			q.After = p.after(cursor.At(*inYears(1), fmt.Sprintf("lic_%026d", p.at)))
		}
		found, err := local.New(db, consumerID).List(ctx, q)
		return len(found.Items), err
	}
}

func inYears(n int) *time.Time { return new(time.Now().AddDate(n, 0, 0)) }

func plans(consumerID string) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		found, err := local.New(db, consumerID).Plans(ctx, p.afterTime(), p.limit)
		return len(found.Items), err
	}
}

func activations(ofLicense int) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		found, err := local.New(db, "big").Activations(ctx, fmt.Sprintf("lic_%026d", ofLicense), p.afterTime(), p.limit)
		return len(found.Items), err
	}
}

// events reads forwards as the API does, and backwards as the dashboard does.
func events(q event.Query) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		q.After = p.after(cursor.Cursor{Micros: 2 * int64(p.at), ID: "event"})
		q.Limit = p.limit
		if _, err := event.NewTrail(db).Poll(ctx, q); err != nil {
			return 0, err
		}
		found, err := event.NewTrail(db).Search(ctx, q)
		return len(found.Items), err
	}
}

// eventsBetween reads the events from one second of the data until another.
func eventsBetween(consumerID string, from, until int64) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		found, err := event.NewTrail(db).Sift(ctx, event.Query{ConsumerID: consumerID, After: p.afterTime(), Limit: p.limit},
			event.Sieve{From: time.Unix(1.7e9+from, 0), Until: time.Unix(1.7e9+until, 0)})
		return len(found.Items), err
	}
}

func requestID(n int) string { return fmt.Sprintf("%032x", n) }

func requests(q requestlog.Query) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		q.After = p.after(cursor.Cursor{ID: requestID(p.at)})
		q.Limit = p.limit
		found, err := requestlog.New(db).Search(ctx, q)
		return len(found.Items), err
	}
}

func operations(q operation.Query) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		q.After = p.afterTime()
		q.Limit = p.limit
		found, err := operation.NewJournal(db, nil, nil, nil, nil, operation.Settings{}).List(ctx, q)
		return len(found.Items), err
	}
}

func operationsOf(requestID string) reader {
	return func(ctx context.Context, db *postgres.DB, _ page) (int, error) {
		found, err := operation.NewJournal(db, nil, nil, nil, nil, operation.Settings{}).OfRequests(ctx, []string{requestID})
		return len(found), err
	}
}

// attempts reads a webhook's delivery attempts. In fill.sql, a webhook has the same id as its consumer.
func attempts(id string) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		found, err := webhook.NewStore(db, secret.Keyring{}).Attempts(ctx, webhook.AsAdmin(id), id, p.afterTime(), p.limit)
		return len(found.Items), err
	}
}

func tokens(consumerID string) reader {
	return func(ctx context.Context, db *postgres.DB, p page) (int, error) {
		found, _, err := consumer.NewService(db, secret.Keyring{}, nil, nil).Tokens(ctx, consumerID, p.at/100, p.limit)
		return len(found), err
	}
}

func consumers(ctx context.Context, db *postgres.DB, p page) (int, error) {
	found, _, err := consumer.NewService(db, secret.Keyring{}, nil, nil).List(ctx, p.at/100, p.limit)
	return len(found), err
}
