package requestlog_test

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/observe/requestlog"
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
	proxy.DropReplyTo("commit")
	require.Error(t, log.Flush(t.Context()))
	record()
	require.NoError(t, log.Flush(t.Context()))

	var logged, counted int
	require.NoError(t, db.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM requests), sum(requests) FROM traffic`).Scan(&logged, &counted))
	assert.Equal(t, 2, logged)
	assert.Equal(t, 2, counted)
}
