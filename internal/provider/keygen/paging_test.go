package keygen_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/simulator"
)

func newestFirst(licenses []keygensim.License) (keys []string) {
	for _, l := range slices.Backward(licenses) {
		keys = append(keys, l.Key)
	}
	return keys
}

// onPage runs change once, just before the simulator answers the request for the nth page of licenses.
func (v *vendor) onPage(n int, change func()) {
	v.before = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/licenses") {
			if n--; n == 0 {
				change()
			}
		}
	}
}

func TestEveryKindOfServerListsEverything(t *testing.T) {
	t.Parallel()
	for _, cursors := range []keygensim.CursorSupport{keygensim.CursorsWork, keygensim.CursorsRefused, keygensim.CursorsIgnored} {
		for _, size := range []int{0, 1, 11, 100, 101, 200} {
			v := newVendor(t)
			v.account.SetQuirks(keygensim.Quirks{Cursors: cursors})
			want := newestFirst(v.add(size))
			keys, _, err := listKeys(t.Context(), v)
			require.NoError(t, err)
			assert.Equal(t, want, keys, "server %d, %d licenses", cursors, size)
			count, err := v.Count(t.Context())
			require.NoError(t, err)
			assert.Equal(t, size, count)
		}
	}
}

func TestListResumesPastADeletedCursor(t *testing.T) {
	t.Parallel()
	for _, deleted := range []int{1, 2, 40} {
		v := newVendor(t)
		all := v.add(250)
		v.onPage(2, func() {
			for _, l := range all[150 : 150+deleted] { // the end of the first page
				v.account.Remove(l.ID)
			}
		})
		keys, _, err := listKeys(t.Context(), v)
		require.NoError(t, err)
		assert.Equal(t, newestFirst(all), keys, "%d deleted", deleted)
	}
}

func TestListOutlastsAFewBrokenPages(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	want := newestFirst(v.add(150))
	v.onPage(2, func() {
		v.sim.Script(http.MethodGet, simulator.Fault{Status: http.StatusInternalServerError}, simulator.Fault{HTML: true})
	})
	keys, _, err := listKeys(t.Context(), v)
	require.NoError(t, err)
	assert.Equal(t, want, keys)

	v.onPage(2, func() {
		v.sim.SetFaults(func(simulator.Request) simulator.Fault { return simulator.Fault{HTML: true} })
	})
	_, _, err = listKeys(t.Context(), v)
	assertFault(t, err, fault.ProviderError)
}

func TestListFailsRatherThanEndEarly(t *testing.T) {
	t.Parallel()
	t.Run("the whole page before the cursor is deleted", func(t *testing.T) {
		t.Parallel()
		v := newVendor(t)
		all := v.add(150)
		v.onPage(2, func() {
			for _, l := range all[50:] {
				v.account.Remove(l.ID)
			}
		})
		_, _, err := listKeys(t.Context(), v)
		assertFault(t, err, fault.ProviderUnavailable)
	})
	t.Run("a delete moves a license to a numbered page that was read", func(t *testing.T) {
		t.Parallel()
		v := newVendor(t)
		v.account.SetQuirks(keygensim.Quirks{Cursors: keygensim.CursorsRefused})
		all := v.add(150)
		v.onPage(3, func() { v.account.Remove(all[149].ID) })
		_, _, err := listKeys(t.Context(), v)
		assertFault(t, err, fault.ProviderUnavailable)
	})
	t.Run("an old server has more than it can list", func(t *testing.T) {
		t.Parallel()
		v := newVendor(t)
		v.account.SetQuirks(keygensim.Quirks{Cursors: keygensim.CursorsIgnored})
		v.add(10_001)
		_, pages, err := listKeys(t.Context(), v)
		assertFault(t, err, fault.ProviderError)
		assert.ErrorContains(t, err, "at most 10000")
		assert.Equal(t, 1, pages)
	})
}

// policyPage returns a page of n policies, whose ids follow from first.
func policyPage(first, n int, next string) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id": %q}`, uuid.NewSHA1(uuid.Nil, fmt.Append(nil, first+i)))
	}
	return fmt.Sprintf(`{"data": [%s], "links": {"next": %s}}`, strings.Join(rows, ","), next)
}

func TestLinksAreNotTrusted(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token was sent to another host") })
	// Keygen looks for a next page after it has read this one, and finds none if the last row has gone.
	for _, next := range []string{fmt.Sprintf("%q", elsewhere.JoinPath("policies")), "null"} {
		d := connect(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("page[cursor]") == "" {
				fmt.Fprint(w, policyPage(0, 100, next))
				return
			}
			fmt.Fprint(w, policyPage(100, 5, "null"))
		}), slug)
		plans, err := d.Plans(t.Context())
		require.NoError(t, err)
		assert.Len(t, plans, 105, next)
	}

	for _, body := range []string{policyPage(0, 100, `"/again"`), `{}`, `{"data": null}`, `{"data": [{}]}`, `{"data": []}`} {
		d := connect(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }), slug)
		_, err := d.Plans(t.Context())
		assertFault(t, err, fault.ProviderError)
	}
}

func TestListLeavesPartOfTheRateLimitToOthers(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	all := v.add(450)
	// The window is so long that it does not end during the test.
	v.account.SetQuirks(keygensim.Quirks{RateLimit: 5, RateWindow: 100 * 365 * day})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	keys, _, err := listKeys(ctx, v)
	assertFault(t, err, fault.ProviderBusy)
	assert.Len(t, keys, 300, "the policies and three pages fit")

	_, err = v.Get(ctx, handleOf(all[0]))
	require.NoError(t, err)
	_, err = v.Get(ctx, handleOf(all[0]))
	assertFault(t, err, fault.ProviderBusy)
	assert.Positive(t, fault.From(err).RetryAfter)
	assert.Equal(t, 5, v.sim.Calls(""))
	assert.Zero(t, v.account.Throttled())
}

func TestListWaitsForTheNextWindowAndForRetryAfter(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	want := newestFirst(v.add(150))
	v.account.SetQuirks(keygensim.Quirks{RateLimit: 2, RateWindow: time.Second})
	v.sim.Script(http.MethodGet, simulator.Fault{Status: http.StatusTooManyRequests, RetryAfter: "1"})

	keys, _, err := listKeys(t.Context(), v)
	require.NoError(t, err)
	assert.Equal(t, want, keys)
	assert.Equal(t, 4, v.sim.Calls(""))
	assert.Zero(t, v.account.Throttled())
}

func TestCallsThatWaitForAWindowDoNotOverrunIt(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	h := handleOf(v.add(1)[0])
	v.account.SetQuirks(keygensim.Quirks{RateLimit: 4, RateWindow: time.Second})
	_, err := v.Get(t.Context(), h)
	require.NoError(t, err)

	var callers sync.WaitGroup
	for range 30 {
		callers.Go(func() {
			if _, err := v.Get(t.Context(), h); err != nil {
				assertFault(t, err, fault.ProviderBusy)
			}
		})
	}
	callers.Wait()
	assert.Zero(t, v.account.Throttled())
	assert.Greater(t, v.sim.Calls(""), 4, "a new window lets calls through again")
}
