package auth_test

import (
	"log/slog"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// holder has a token for an hour, which its replica has cached.
type holder struct {
	consumerID string
	token      consumer.Issued
	replica    *auth.Authenticator
}

func (h holder) admit(t *testing.T) (auth.Caller, error) {
	t.Helper()
	return h.replica.Admit(t.Context(), consumer.HashOf(h.token.Secret), netip.IPv6Loopback())
}

func (h holder) admitted(t *testing.T) auth.Caller {
	t.Helper()
	caller, err := h.admit(t)
	require.NoError(t, err)
	require.Equal(t, h.token.ID, caller.Token.ID)
	return caller
}

func (h holder) refused(t *testing.T, why string) {
	t.Helper()
	_, err := h.admit(t)
	assert.True(t, fault.Is(err, fault.Unauthenticated), err)
	assert.ErrorContains(t, err, why)
}

func TestCachedTokens(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, time.Minute, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	newReplica := func() *auth.Authenticator {
		return auth.New(consumer.NewGrants(db), redis, ratelimit.New(redis),
			auth.Settings{Failures: 100, RecheckEvery: time.Minute, Prefetch: func(consumer.Consumer) redisconn.PerMarker { return redisconn.PerMarker{"a", "b"} }})
	}
	elsewhere := consumer.NewService(db, secret.Keyring{}, nil, newReplica())
	_, _, err = elsewhere.Create(t.Context(), consumer.Input{Name: field.Some("admin"), Abilities: field.Some(consumer.AllAbilities().Names())})
	require.NoError(t, err)

	for name, rule := range map[string]func(*testing.T, holder){
		"one expires": func(t *testing.T, h holder) {
			_, err := db.Exec(t.Context(), `UPDATE tokens SET expires_at = expires_at - interval '1 hour' WHERE id = $1`, h.token.ID)
			require.NoError(t, err)
			h.admitted(t) // so Postgres is not asked

			h.replica.Age(consumer.HashOf(h.token.Secret), time.Hour)
			h.refused(t, "expired")
		},
		"one that another replica revokes is refused at once": func(t *testing.T, h holder) {
			require.NoError(t, elsewhere.Revoke(t.Context(), h.consumerID, h.token.ID))
			h.refused(t, "revoked")
		},
		"a change that nobody announced holds after the recheck": func(t *testing.T, h holder) {
			_, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).
				Update(t.Context(), h.consumerID, consumer.Input{Active: field.Some(false)})
			require.NoError(t, err)
			h.admitted(t)

			require.NoError(t, h.replica.Recheck(t.Context()))
			h.refused(t, "locked out")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _, err := elsewhere.Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
			require.NoError(t, err)
			token, err := elsewhere.Issue(t.Context(), c.ID, consumer.TokenInput{ExpiresAt: new(time.Now().Add(time.Hour))})
			require.NoError(t, err)
			h := holder{consumerID: c.ID, token: token, replica: newReplica()}
			h.admitted(t)
			rule(t, h)
		})
	}
}

func TestACallerNeedsQuotaAndOneOfTheAbilitiesOnItsToken(t *testing.T) {
	t.Parallel()
	caller := auth.Caller{Quota: ratelimit.Result{Allowed: true}, Grant: &consumer.Grant{
		Consumer: consumer.Consumer{Abilities: consumer.AllAbilities()},
		Token:    consumer.Token{Abilities: consumer.Abilities{consumer.ReadLicenses}},
	}}
	assert.NoError(t, caller.Authorize())
	assert.NoError(t, caller.Authorize(consumer.WriteLicenses, consumer.ReadLicenses))
	assert.Equal(t, fault.Forbidden, fault.From(caller.Authorize(consumer.WriteLicenses)).Code)

	caller.Quota.Allowed = false
	assert.Equal(t, fault.RateLimited, fault.From(caller.Authorize()).Code)
	assert.Equal(t, fault.RateLimited, fault.From(caller.Authorize(consumer.WriteLicenses)).Code)
}
