package idempotency_test

import (
	"crypto/sha256"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	write   = idempotency.Write[map[string]int]
	outcome = idempotency.Outcome[ticket]
)

// A ticket is a result that knows nothing of licenses. Each write takes the next number.
type ticket struct {
	Number int `json:"number"`
}

var book = write{Action: "book", Ref: "show", Body: map[string]int{"seats": 2, "row": 7}}

// client is a consumer. All clients send the same key.
type client struct {
	db   *postgres.DB
	keys *keystore.Store
	req  idempotency.Request

	writes int
	// inside runs in the write's transaction, if set.
	inside func(pgx.Tx) error
}

func (c *client) send(t *testing.T, w write) (outcome, error) {
	t.Helper()
	return idempotency.Once(t.Context(), c.keys, c.req, w, func(req idempotency.Request) (ticket, error) {
		return keystore.Atomically(t.Context(), c.db, req, func(tx pgx.Tx) (_ ticket, err error) {
			c.writes++
			if inside := c.inside; inside != nil {
				c.inside = nil
				err = inside(tx)
			}
			return ticket{c.writes}, err
		})
	})
}

func (c *client) gets(t *testing.T, number int, replayed bool) {
	t.Helper()
	got, err := c.send(t, book)
	require.NoError(t, err)
	assert.Equal(t, outcome{Result: ticket{number}, Replayed: replayed}, got)
}

func (c *client) refused(t *testing.T, w write, code fault.Code) {
	t.Helper()
	_, err := c.send(t, w)
	assert.True(t, fault.Is(err, code), "%v: %v", w, err)
}

func TestKeys(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))

	for name, rule := range map[string]func(*testing.T, *client){
		"any result replays until its key expires": func(t *testing.T, c *client) {
			c.gets(t, 1, false)
			c.gets(t, 1, true)
			_, err := db.Exec(t.Context(), `UPDATE idempotency_keys SET expires_at = now() WHERE consumer_id = $1`, c.req.ConsumerID)
			require.NoError(t, err)
			c.gets(t, 2, false)
			c.gets(t, 2, true)
		},
		"nothing replays without a key": func(t *testing.T, c *client) {
			c.req.Key = ""
			c.gets(t, 1, false)
			c.gets(t, 2, false)
		},
		"the stored fingerprint is the SHA-256 of action, ref and sorted body": func(t *testing.T, c *client) {
			c.gets(t, 1, false)
			var stored []byte
			require.NoError(t, db.QueryRow(t.Context(),
				`SELECT fingerprint FROM idempotency_keys WHERE consumer_id = $1`, c.req.ConsumerID).Scan(&stored))
			want := sha256.Sum256([]byte("book\x00show\x00" + `{"row":7,"seats":2}`))
			assert.Equal(t, want[:], stored)
		},
		"a key serves one write only": func(t *testing.T, c *client) {
			c.gets(t, 1, false)
			c.refused(t, write{Action: "cancel", Ref: book.Ref, Body: book.Body}, fault.IdempotencyKeyReused)
			c.refused(t, write{Action: book.Action, Ref: "matinee", Body: book.Body}, fault.IdempotencyKeyReused)
			c.refused(t, write{Action: book.Action, Ref: book.Ref}, fault.IdempotencyKeyReused)
			assert.Equal(t, 1, c.writes)
		},
		"a write that fails frees its key": func(t *testing.T, c *client) {
			c.inside = func(pgx.Tx) error { return fault.New(fault.ValidationFailed, "sold out") }
			c.refused(t, book, fault.ValidationFailed)
			c.gets(t, 2, false)
		},
		"a write that dies before its commit leaves its key free": func(t *testing.T, c *client) {
			twin := *c
			c.inside = func(tx pgx.Tx) error {
				require.NoError(t, tx.Conn().Close(t.Context()))
				twin.gets(t, 1, false)
				return nil
			}
			_, err := c.send(t, book)
			require.Error(t, err)
			c.gets(t, 1, true)
		},
		"the row refuses a twin that found the key free": func(t *testing.T, c *client) {
			c.gets(t, 1, false)
			c.req.Fingerprint = []byte("any")
			_, err := keystore.Atomically(t.Context(), db, c.req, func(pgx.Tx) (ticket, error) { return ticket{2}, nil })
			assert.True(t, fault.Is(err, fault.OperationPending), err)
			c.gets(t, 1, true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).
				Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
			require.NoError(t, err)
			rule(t, &client{db: db, keys: keystore.New(db, nil), req: idempotency.Request{ConsumerID: c.ID, Key: "order-1"}})
		})
	}
}
