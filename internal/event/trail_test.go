package event_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/event"
	"keyward/internal/field/cursor"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestPruningSparesQueuedEventsAndCursors(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), testenv.Pool(t, testenv.Database(t))
	trail := event.NewTrail(db)
	exec := func(sql string) {
		t.Helper()
		_, err := db.Exec(ctx, sql)
		require.NoError(t, err)
	}
	record := func(id string) {
		t.Helper()
		require.NoError(t, pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
			return event.Record(ctx, tx, event.Event{ID: id, Type: event.LicenseCreated, ConsumerID: "shop"})
		}))
	}
	poll := func(after cursor.Cursor) (ids []string, next cursor.Cursor) {
		t.Helper()
		page, err := trail.Poll(ctx, event.Query{After: after, Limit: 10})
		require.NoError(t, err)
		for _, e := range page.Items {
			ids = append(ids, e.ID)
		}
		return ids, page.Next
	}
	record("old")
	_, afterOld := poll(cursor.Cursor{})
	exec(`INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute) VALUES ('shop', '', 'local', '', '{}', 1);
		INSERT INTO webhooks (id, consumer_id, url, events, secret) VALUES ('hook', 'shop', '', '{}', '')`)
	record("queued")
	exec(`DELETE FROM webhooks; UPDATE events SET created_at = now() - interval '2h'`)
	record("recent")
	_, caughtUp := poll(afterOld)

	require.NoError(t, trail.Prune(ctx, time.Now().Add(-time.Hour)))
	for _, after := range []cursor.Cursor{{}, afterOld} {
		left, _ := poll(after)
		assert.Equal(t, []string{"queued", "recent"}, left)
	}

	exec(`DELETE FROM webhook_deliveries`)
	require.NoError(t, trail.Prune(ctx, time.Now().Add(time.Hour)))
	record("next")
	for _, after := range []cursor.Cursor{{}, caughtUp} {
		left, _ := poll(after)
		assert.Equal(t, []string{"next"}, left, "positions go on after the trail was empty")
	}
}
