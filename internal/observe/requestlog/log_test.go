package requestlog_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestARequestCountsOnceThoughItsCommitGotNoReply(t *testing.T) {
	t.Parallel()
	db, proxy := testenv.FaultyDatabase(t)
	log := requestlog.New(db)
	record := func() {
		log.Record(requestlog.Entry{ID: uuid.New(), At: time.Now(), Status: 200, Method: "GET", Route: "/api/me"})
	}

	record()
	proxy.DropReplyTo("COMMIT\x00")
	require.Error(t, log.Flush(t.Context()))
	record()
	require.NoError(t, log.Flush(t.Context()))

	var logged, counted int
	require.NoError(t, db.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM requests), sum(requests) FROM traffic`).Scan(&logged, &counted))
	assert.Equal(t, 2, logged)
	assert.Equal(t, 2, counted)
}

func TestRefusalsAreAllCountedAndSomeAreKept(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	log, now := requestlog.New(db), time.Now()
	record := func(times int, e requestlog.Entry) {
		for range times {
			e.ID, e.At, e.Method, e.Route = uuid.New(), now, "GET", "/api/me"
			log.Record(e)
		}
	}
	record(100_000, requestlog.Entry{Client: "192.0.2.1", Status: 401})
	record(150, requestlog.Entry{Client: "192.0.2.1", Status: 429, ConsumerID: "con_1"})
	record(150, requestlog.Entry{Client: "192.0.2.1", Status: 422, WithinLimit: true})
	record(5000, requestlog.Entry{Status: 200, WithinLimit: true, ConsumerID: "con_1"})
	record(150, requestlog.Entry{Status: 201, WithinLimit: true, WithToken: true})
	record(1, requestlog.Entry{Client: "192.0.2.2", Status: 401})
	require.NoError(t, log.Flush(t.Context()))
	record(50, requestlog.Entry{Client: "192.0.2.1", Status: 401})
	now = now.Add(time.Minute)
	record(5, requestlog.Entry{Client: "192.0.2.1", Status: 401})
	require.NoError(t, log.Flush(t.Context()))

	var logged map[int]int
	var counted int
	require.NoError(t, db.QueryRow(t.Context(), `
		SELECT json_object_agg(status, count), (SELECT sum(requests) FROM traffic)
		FROM (SELECT status, count(*) FROM requests GROUP BY status) r`).Scan(&logged, &counted))
	assert.Equal(t, map[int]int{401: 100 + 1 + 1 + 5, 429: 100, 422: 150, 200: 100, 201: 150}, logged)
	assert.Equal(t, 105_506, counted)
	assert.Zero(t, log.Dropped())
}

func TestAnUpgradeEstimatesTheSlowestRequestOfOldTraffic(t *testing.T) {
	t.Parallel()
	url := testenv.EmptyDatabase(t)
	db := testenv.Pool(t, url)
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	_, err = m.UpTo(t.Context(), 9)
	require.NoError(t, errors.Join(err, m.Close()))
	_, err = db.Exec(t.Context(), `INSERT INTO traffic
		VALUES (now(), 'GET /api/me', 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, '{1,0,1}'::bigint[] || array_fill(0::bigint, '{45}'))`)
	require.NoError(t, err)
	require.NoError(t, postgres.MigrateUp(t.Context(), url))

	var slowest time.Duration
	require.NoError(t, requestlog.New(db).Traffic(t.Context(), time.Time{}, func(row *requestlog.Traffic) { slowest = row.Slowest }))
	assert.Equal(t, 182*time.Microsecond, slowest, "the end of the third bucket")
}
