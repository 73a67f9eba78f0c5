package breaker_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/policy"
)

const openFor, slow = 15 * time.Second, 5 * time.Second

var lastTen = policy.Window{Calls: 10}

type group struct {
	*breaker.Group
	t *testing.T
}

func newGroup(t *testing.T, w policy.Window) group {
	t.Helper()
	return group{t: t, Group: breaker.NewGroup("provider", policy.Breaker{
		Failures: 3, OpenFor: openFor, Probes: 2, Window: w, MinCalls: 6, FailureRate: 50, SlowCall: slow, SlowRate: 70,
	}, func(breaker.Change) {})}
}

// onGroup runs test on a fake clock.
func onGroup(t *testing.T, w policy.Window, test func(t *testing.T, p group)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newGroup(t, w)) })
}

func (p group) begin(account string) breaker.Call {
	p.t.Helper()
	call, err := p.Begin(account)
	require.NoError(p.t, err)
	return call
}

// calls makes one call, which must be let through, for each letter of accounts.
func (p group) calls(accounts string, r breaker.Result, took time.Duration) {
	p.t.Helper()
	for _, account := range accounts {
		p.begin(string(account)).End(r, took)
	}
}

func TestWhatOpensWhichBreaker(t *testing.T) {
	t.Parallel()
	type step struct {
		accounts string
		result   breaker.Result
		took     time.Duration
		pause    time.Duration
	}
	ok := func(accounts string) step { return step{accounts: accounts, result: breaker.Answered} }
	late := func(accounts string) step { return step{accounts: accounts, result: breaker.Answered, took: slow} }
	wrong := func(accounts string) step { return step{accounts: accounts, result: breaker.BadAnswer} }
	silent := func(accounts string) step { return step{accounts: accounts, result: breaker.NoAnswer} }
	halfMinute := policy.Window{Span: 30 * time.Second}

	for _, tc := range []struct {
		name   string
		window policy.Window
		steps  []step
		opens  string
	}{
		{"no connection, for one account", lastTen, []step{{accounts: "aaa", result: breaker.Unreachable}}, "provider"},
		{"two accounts hang", lastTen, []step{silent("aab")}, "provider"},
		{"one account hangs", lastTen, []step{silent("aaa")}, "account"},
		{"one account hangs among healthy ones", lastTen, []step{silent("aa"), ok("b"), silent("a")}, "account"},
		{"any answer ends a streak", lastTen, []step{silent("ab"), wrong("c"), silent("ab")}, ""},
		{"a refusal does not", lastTen, []step{silent("ab"), {accounts: "c"}, silent("a")}, "provider"},
		{"a streak lasts a minute", lastTen, []step{silent("ab"), {pause: 61 * time.Second}, silent("ab")}, ""},
		{"too few calls", lastTen, []step{wrong("aaaaa")}, ""},
		{"refusals are not calls", lastTen, []step{{accounts: "aaaaaa"}, wrong("aaaaa")}, ""},
		{"at the failure rate", lastTen, []step{ok("aaa"), wrong("aaa")}, "account"},
		{"below the failure rate", lastTen, []step{ok("aaaa"), wrong("aaa")}, ""},
		{"a success opens nothing", lastTen, []step{wrong("aaaaa"), ok("a")}, ""},
		{"old successes leave a count window", lastTen, []step{ok("aaaaaaaaaaaaaaaaaaaa"), wrong("aaaaa")}, "account"},
		{"old failures leave a count window", lastTen, []step{wrong("aaaaa"), ok("aaaaaaaaaa"), wrong("aaaa")}, ""},
		{"a window below the minimum", policy.Window{Calls: 2}, []step{wrong("aa")}, "account"},
		{"within a time window", halfMinute, []step{wrong("aaaaa"), {pause: 29 * time.Second}, wrong("a")}, "account"},
		{"past a time window", halfMinute, []step{wrong("aaaaa"), {pause: 31 * time.Second}, wrong("aaaaa")}, ""},
		{"at the slow rate", lastTen, []step{ok("aaa"), late("aaaaaaa")}, "account"},
		{"below the slow rate", lastTen, []step{ok("aaaa"), late("aaaaaa")}, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			onGroup(t, tc.window, func(t *testing.T, p group) {
				for _, s := range tc.steps {
					time.Sleep(s.pause)
					p.calls(s.accounts, s.result, s.took)
				}
				assert.Equal(t, tc.opens != "", p.Ready("a") != nil, "the account is refused")
				assert.Equal(t, tc.opens == "provider", p.Ready("z") != nil, "a bystander is refused")
			})
		})
	}
}

func TestProbesAreFewAndNeverStick(t *testing.T) {
	t.Parallel()
	for name, opening := range map[string]breaker.Result{"provider": breaker.Unreachable, "account": breaker.NoAnswer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onGroup(t, lastTen, func(t *testing.T, p group) {
				p.calls("aaa", opening, 0)
				time.Sleep(openFor + 1)
				p.calls("a", opening, 0)
				time.Sleep(openFor - 1)
				require.Error(t, p.Ready("a"), "a failed probe starts the wait again")
				time.Sleep(2 * time.Nanosecond)

				p.calls("aaaaa", breaker.Ignored, 0)
				first, second := p.begin("a"), p.begin("a")
				_, err := p.Begin("a")
				require.True(t, fault.Is(err, fault.ProviderUnavailable), "a third probe: %v", err)
				first.End(breaker.Answered, 0)
				second.End(breaker.Answered, 0)
				assert.Equal(t, breaker.Status{Provider: "provider", State: breaker.Closed}, p.Status())
			})
		})
	}
}

func TestACallFromBeforeTheOpeningIsNoProbe(t *testing.T) {
	t.Parallel()
	onGroup(t, lastTen, func(t *testing.T, p group) {
		old := p.begin("a")
		require.NoError(t, old.Recheck())
		p.calls("bbb", breaker.Unreachable, 0)
		require.Error(t, old.Recheck())
		time.Sleep(openFor + 1)
		old.End(breaker.NoAnswer, 0)
		assert.Equal(t, breaker.HalfOpen, p.Status().State)
	})
}

func TestAnAccountThatHangsOnTheProbeCannotStarveTheOthers(t *testing.T) {
	t.Parallel()
	onGroup(t, lastTen, func(t *testing.T, p group) {
		p.calls("ccc", breaker.Unreachable, 0)
		for range 2 {
			time.Sleep(openFor + 1)
			p.calls("a", breaker.NoAnswer, 0)
		}
		p.calls("bb", breaker.Answered, 0)
		assert.Equal(t, breaker.Status{
			Provider: "provider", State: breaker.Closed, Accounts: []breaker.AccountStatus{{Account: "a", State: breaker.Open}},
		}, p.Status())
	})
}

func TestAHalfOpenBreakerWithoutCallsClosesAfterAMinute(t *testing.T) {
	t.Parallel()
	onGroup(t, lastTen, func(t *testing.T, p group) {
		p.calls("aaa", breaker.Unreachable, 0)
		time.Sleep(openFor + time.Second)
		probe := p.begin("a")
		time.Sleep(time.Minute)
		p.Tidy()
		assert.Equal(t, breaker.HalfOpen, p.Status().State, "a probe is under way")

		probe.End(breaker.Ignored, 0)
		p.Tidy()
		assert.Equal(t, breaker.Closed, p.Status().State)
	})
}

func TestHalfOpenIsJudgedByTheRateOfFailedProbes(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		rate, failures int
		want           breaker.State
	}{{0, 1, breaker.Open}, {50, 1, breaker.Closed}, {50, 2, breaker.Open}, {51, 2, breaker.Closed}} {
		synctest.Test(t, func(t *testing.T) {
			var last breaker.State
			g := breaker.NewGroup("provider", policy.Breaker{
				Failures: 100, OpenFor: time.Second, Probes: 4, ProbeFailureRate: tc.rate,
				Window: policy.Window{Calls: 1}, MinCalls: 1, FailureRate: 100, SlowCall: time.Hour, SlowRate: 100,
			}, func(c breaker.Change) { last = c.To })
			call := func(r breaker.Result) {
				if c, err := g.Begin("a"); err == nil {
					c.End(r, 0)
				}
			}
			call(breaker.BadAnswer)
			time.Sleep(2 * time.Second)
			for i := range 4 {
				call(map[bool]breaker.Result{true: breaker.BadAnswer, false: breaker.Answered}[i < tc.failures])
			}
			assert.Equal(t, tc.want, last, "%+v", tc)
		})
	}
}
