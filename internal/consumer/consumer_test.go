package consumer_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// announcements is a TokenCache that notes what it hears.
type announcements struct{ issued, changed []consumer.Hash }

func (a *announcements) Issued(_ context.Context, tokens ...consumer.Hash) {
	a.issued = append(a.issued, tokens...)
}

func (a *announcements) Changed(_ context.Context, tokens ...consumer.Hash) {
	a.changed = append(a.changed, tokens...)
}

// shop is a new consumer, with its first token.
type shop struct {
	consumer.Consumer
	token   consumer.Hash
	service *consumer.Service
	grants  consumer.Grants
	heard   *announcements
}

func (s shop) issue(t *testing.T, in consumer.TokenInput) (id string, hash consumer.Hash) {
	t.Helper()
	issued, err := s.service.Issue(t.Context(), s.ID, in)
	require.NoError(t, err)
	return issued.ID, consumer.HashOf(issued.Secret)
}

func (s shop) update(t *testing.T, in consumer.Input) consumer.Consumer {
	t.Helper()
	c, err := s.service.Update(t.Context(), s.ID, in)
	require.NoError(t, err)
	return c
}

func (s shop) grant(t *testing.T, token consumer.Hash) consumer.Grant {
	t.Helper()
	g, err := s.grants.Get(t.Context(), token)
	require.NoError(t, err)
	return g
}

func abilities(as ...consumer.Ability) field.Optional[[]string] {
	return field.Some(consumer.Abilities(as).Names())
}

func TestConsumers(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	addAdmin(t, db)
	for name, rule := range map[string]func(*testing.T, shop){
		"every write is announced": func(t *testing.T, s shop) {
			announced := func(write string, issued, changed []consumer.Hash) {
				t.Helper()
				assert.Equal(t, issued, s.heard.issued, write)
				assert.ElementsMatch(t, changed, s.heard.changed, write)
				*s.heard = announcements{}
			}
			announced("create", []consumer.Hash{s.token}, nil)
			id, second := s.issue(t, consumer.TokenInput{})
			announced("issue", []consumer.Hash{second}, nil)
			s.update(t, consumer.Input{RateLimit: field.Some(1)})
			announced("update", nil, []consumer.Hash{s.token, second})
			require.NoError(t, s.service.Revoke(t.Context(), s.ID, id))
			announced("revoke", nil, []consumer.Hash{second})
			require.NoError(t, s.service.Delete(t.Context(), s.ID, nil))
			announced("delete", nil, []consumer.Hash{s.token})
		},
		"an update from an outdated revision does not undo a lock-out": func(t *testing.T, s shop) {
			lockOut, err := db.Begin(t.Context())
			require.NoError(t, err)
			var pid int
			require.NoError(t, lockOut.QueryRow(t.Context(),
				`UPDATE consumers SET active = false, revision = revision + 1 WHERE id = $1 RETURNING pg_backend_pid()`, s.ID).Scan(&pid))
			saved := make(chan error, 1)
			go func() {
				_, err := s.service.Update(t.Context(), s.ID, consumer.Input{Active: field.Some(true), IfMatch: field.Precondition{s.Version()}})
				saved <- err
			}()
			for waits := false; !waits; time.Sleep(time.Millisecond) {
				require.NoError(t, db.QueryRow(t.Context(),
					`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid)))`, pid).Scan(&waits))
			}
			require.NoError(t, lockOut.Commit(t.Context()))
			assert.True(t, fault.Is(<-saved, fault.PreconditionFailed))
			locked := s.grant(t, s.token).Consumer
			assert.False(t, locked.Active)

			assert.True(t, s.update(t, consumer.Input{Active: field.Some(true), IfMatch: field.Precondition{locked.Version()}}).Active)
		},
		"tokens follow their consumer unless they name abilities": func(t *testing.T, s shop) {
			const read, write, manage = consumer.ReadLicenses, consumer.WriteLicenses, consumer.ManageConsumers
			_, named := s.issue(t, consumer.TokenInput{Abilities: abilities(read, manage)})
			assert.Equal(t, s.Abilities, s.grant(t, s.token).Token.Abilities)
			assert.Equal(t, consumer.Abilities{read, manage}, s.grant(t, named).Token.Abilities, "more than its consumer has")

			for _, step := range []struct {
				change          string
				consumer, named consumer.Abilities
			}{
				{"none", s.Abilities, consumer.Abilities{read, manage}},
				{"remove what the token lacks", consumer.Abilities{read}, consumer.Abilities{read, manage}},
				{"add", consumer.Abilities{read, write}, consumer.Abilities{read, manage}},
				{"remove what the token has", consumer.Abilities{write}, consumer.Abilities{manage}},
			} {
				s.update(t, consumer.Input{Abilities: abilities(step.consumer...)})
				assert.Equal(t, step.consumer, s.grant(t, s.token).Token.Abilities, step.change)
				assert.Equal(t, step.named, s.grant(t, named).Token.Abilities, step.change)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			heard := &announcements{}
			service := consumer.NewService(db, secret.Keyring{}, nil, heard)
			c, token, err := service.Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
			require.NoError(t, err)
			rule(t, shop{Consumer: c, token: consumer.HashOf(token.Secret), service: service, grants: consumer.NewGrants(db), heard: heard})
		})
	}
}
