package operation_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/cache"
	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/policy"
	"keyward/internal/provider/tags"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const ordered = "shop.example.com"

var order = create(ordered)

func create(domain string) operation.Write {
	return operation.Write{Kind: operation.Create, Change: license.Change{Name: field.Some("Shop"), Domains: field.Some([]string{domain})}}
}

func move(l license.License, domain string) operation.Write {
	return operation.Write{Kind: operation.Update, Target: l, Change: license.Change{Domains: field.Some([]string{domain})}}
}

func rename(l license.License) operation.Write {
	return operation.Write{Kind: operation.Update, Target: l, Change: license.Change{Name: field.Some("Renamed")}}
}

func remove(l license.License) operation.Write {
	return operation.Write{Kind: operation.Delete, Target: l}
}

// fixture is a journal where no time passes and nothing runs unasked.
type fixture struct {
	db        *postgres.DB
	journal   *operation.Journal
	lists     *cache.Cache
	tags      *tags.Store
	keys      *keystore.Store
	driversMu sync.Mutex
	drivers   map[string]*driver // by consumer
}

type rules map[string]func(*testing.T, shop)

// check runs the rules on one database, and so in turn: the reconciler and the
// workers take any consumer's operations.
func check(t *testing.T, rules rules) {
	t.Helper()
	checkOn(t, newDriver, rules)
}

func checkOn(t *testing.T, account func() *driver, rules rules) {
	t.Helper()
	b := newFixture(t)
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			b.exec(t, `DELETE FROM operations`)
			rule(t, b.shopOn(t, account()))
		})
	}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, time.Minute, log)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	b := &fixture{db: testenv.Pool(t, testenv.Database(t)), drivers: map[string]*driver{}}
	b.lists = cache.New(redis, operation.NewHistory(b.db), cache.Settings{
		TTL: func(string) time.Duration { return 0 }, StaleWait: time.Minute, PeerWait: time.Minute, FirstWait: time.Minute,
	})
	b.tags = tags.NewStore(b.db, redis, time.Hour)
	t.Cleanup(b.lists.Close)
	b.journal = operation.NewJournal(b.db, b.lists, b.tags,
		func(_ context.Context, consumerID string) (operation.Account, error) {
			return b.account(consumerID), nil
		},
		log, operation.Settings{
			Budget: policy.Budget{Attempt: time.Minute, Attempts: 1}, SettleWindow: time.Hour, ReconcileEvery: time.Hour,
			Identify: func(provider, ref string) license.Handle {
				if provider == "repeater" {
					return repeater{}.Identify(ref)
				}
				return statamicRules.Identify(ref)
			},
		})
	b.keys = keystore.New(b.db, b.journal)
	return b
}

func (b *fixture) account(consumerID string) operation.Account {
	b.driversMu.Lock()
	defer b.driversMu.Unlock()
	if d := b.drivers[consumerID]; d != nil {
		return d.asAccount()
	}
	return operation.Account{ID: consumer.Local}
}

func (b *fixture) exec(t *testing.T, sql string, args ...any) {
	t.Helper()
	_, err := b.db.Exec(t.Context(), sql, args...)
	require.NoError(t, err)
}

func (b *fixture) endSettleWindows(t *testing.T) {
	t.Helper()
	b.exec(t, `UPDATE operations SET settle_at = now() WHERE settle_at IS NOT NULL`)
}

// reconcile makes one whole pass over all that is unresolved.
func (b *fixture) reconcile(t *testing.T) {
	t.Helper()
	b.exec(t, `UPDATE operations SET due_at = now()`)
	require.NoError(t, b.journal.Reconcile(t.Context()))
	b.journal.Wait()
}

// shop is a consumer, with the idempotency key that it sends, if any.
type shop struct {
	*fixture
	*driver
	req idempotency.Request
}

func (b *fixture) shopOn(t *testing.T, d *driver) shop {
	t.Helper()
	c, _, err := consumer.NewService(b.db, secret.Keyring{}, nil, consumer.Unannounced{}).
		Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
	require.NoError(t, err)
	return shop{fixture: b, req: idempotency.Request{ConsumerID: c.ID}}.switchTo(t, d)
}

// switchTo gives the consumer another credential. The receiver goes on as a request
// that was admitted before.
func (s shop) switchTo(t *testing.T, d *driver) shop {
	t.Helper()
	s.exec(t, `UPDATE consumers SET account = $2 WHERE id = $1`, s.req.ConsumerID, d.id)
	s.driversMu.Lock()
	defer s.driversMu.Unlock()
	s.driver, s.drivers[s.req.ConsumerID] = d, d
	return s
}

func (s shop) keyed(key string) shop {
	s.req.Key = key
	return s
}

func (s shop) submit(t *testing.T, w operation.Write, async bool) (license.Outcome, error) {
	t.Helper()
	named := idempotency.Write[license.Change]{Action: string(w.Kind), Ref: w.Target.ID, Body: w.Change}
	return idempotency.Once(t.Context(), s.keys, s.req, named, func(req idempotency.Request) (license.Receipt, error) {
		if w.Request = req; async {
			return s.journal.Enqueue(t.Context(), s.asAccount(), w)
		}
		return s.journal.Run(t.Context(), s.asAccount(), w)
	})
}

func (s shop) write(t *testing.T, w operation.Write) license.Outcome {
	t.Helper()
	out, err := s.submit(t, w, false)
	require.NoError(t, err)
	return out
}

func (s shop) enqueue(t *testing.T, domain string) (id string) {
	t.Helper()
	out, err := s.submit(t, create(domain), true)
	require.NoError(t, err)
	require.False(t, out.Replayed)
	return out.Result.Accepted.OperationID
}

// unknown makes a write whose reply is lost, and whose look-up fails.
func (s shop) unknown(t *testing.T, w operation.Write, lost reply) (id string) {
	t.Helper()
	s.script(string(w.Kind), func(act func()) error {
		s.script(s.read(), down)
		return lost(act)
	})
	_, err := s.submit(t, w, false)
	return s.is(t, refusal(t, err, fault.ProviderError).OperationID, operation.Unknown).ID
}

// is checks an operation's state, and returns it.
func (s shop) is(t *testing.T, id string, state operation.State) operation.Operation {
	t.Helper()
	op, err := s.journal.Get(t.Context(), s.req.ConsumerID, id)
	require.NoError(t, err)
	require.Equal(t, state, op.State)
	return op
}

// waitsFor checks that a write is turned away in the name of an unresolved operation.
func (s shop) waitsFor(t *testing.T, id string, w operation.Write) {
	t.Helper()
	_, err := s.submit(t, w, false)
	assert.Equal(t, id, refusal(t, err, fault.OperationPending).OperationID)
}

// boughtOnce checks that the account has that license alone, after so many creates.
func (s shop) boughtOnce(t *testing.T, licenseID string, creates int) {
	t.Helper()
	assert.Equal(t, creates, s.count("create"), "creates at the provider")
	require.Len(t, s.sites, 1)
	assert.Equal(t, licenseID, s.sites[0].ID)
}

func refusal(t *testing.T, err error, code fault.Code) fault.Error {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, code, fault.From(err).Code, err)
	return *fault.From(err)
}
