package keylock_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keylock"
	"keyward/internal/platform/redisconn"
	"keyward/internal/testkit/testenv"
)

// storedKeys has results by the fingerprint of their request.
type storedKeys map[string]string

func (s storedKeys) Guard(_ context.Context, req idempotency.Request, write func(idempotency.Request) error) ([]byte, error) {
	if result, ok := s[string(req.Fingerprint)]; ok {
		return []byte(result), nil
	}
	return nil, write(req)
}

func TestWhileARequestHoldsTheLock(t *testing.T) {
	t.Parallel()
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, time.Minute, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	keys := keylock.New(redis, time.Hour, storedKeys{"earlier": "its result"})
	request := func(fingerprint string) idempotency.Request {
		return idempotency.Request{ConsumerID: "con_1", Key: "order-1", Fingerprint: []byte(fingerprint)}
	}
	writes := 0
	send := func(fingerprint string) (string, error) {
		result, err := keys.Guard(t.Context(), request(fingerprint), func(idempotency.Request) error {
			writes++
			return nil
		})
		return string(result), err
	}

	_, err = keys.Guard(t.Context(), request("holder"), func(holder idempotency.Request) error {
		_, err := send("holder")
		assert.Equal(t, idempotency.ErrInUse(""), err)
		holder.NoteOperation("op_1")
		_, err = send("holder")
		assert.Equal(t, idempotency.ErrInUse("op_1"), err)

		_, err = send("different")
		assert.Equal(t, idempotency.ErrReused, err)
		result, err := send("earlier")
		assert.NoError(t, err)
		assert.Equal(t, "its result", result, "a holder that reuses a key does not hide the key's result")
		assert.Zero(t, writes)

		require.NoError(t, redis.Set(t.Context(), redisconn.EpochKey, "after an outage", 0).Err())
		_, err = send("holder")
		assert.Equal(t, 1, writes, "the stored keys decide once the lock is of an earlier epoch")
		return err
	})
	require.NoError(t, err)
}
