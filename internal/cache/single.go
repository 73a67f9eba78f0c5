package cache

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
)

// maxSingleBytes is the most memory for licenses that were read one by one.
const maxSingleBytes = 16 << 20

// single is a copy of one license, from a get, a mirror or a write. The zero value is no copy.
type single struct {
	stamp
	license license.License
	// gone is set if the license was deleted.
	gone bool
}

func (s single) answer(source license.Source) (license.License, license.Source, error) {
	source.FetchedAt = s.fetchedAt.UTC().Truncate(time.Microsecond)
	if s.gone {
		return license.License{}, source, license.ErrNotFound
	}
	return s.license, source, nil
}

// Get returns one license of an account whose driver can get it alone. It never waits for the
// account's list. A copy younger than the TTL costs no call, and an older copy serves if the
// provider fails or outlasts StaleWait.
func (c *Cache) Get(ctx context.Context, account string, driver license.GettingDriver, h license.Handle) (license.License, license.Source, error) {
	generation, _ := c.redis.MarkerAtArrival(ctx, GenerationKey(account))
	s := c.heldCopy(account, h)
	if !s.gone && c.fresh(account, s.stamp, generation) {
		return s.answer(license.Source{Hit: true})
	}
	s, hasWrites := c.withLastWrite(ctx, account, s, h, generation)
	// A newer mirror in Redis may hold a change that a sync has reported already.
	if hasWrites && !s.gone && time.Since(s.fetchedAt) < c.settings.TTL(account) && c.sharedStamp(ctx, account).Fetched <= s.fetchedAt.UnixMicro() {
		s.generation = generation
		c.keepSingle(account, s)
		return s.answer(license.Source{Hit: true})
	}

	var tooSlow <-chan time.Time
	if hasWrites && !s.fetchedAt.IsZero() {
		tooSlow = time.After(c.settings.StaleWait)
	}
	err := error(errTooSlow)
	since := time.Now()
	select {
	case got := <-c.getting.DoChan(account+generation+h.ID+h.Key+unshared(generation), func() (any, error) {
		return c.fetchSingle(c.detach(ctx), account, driver, h, generation)
	}):
		stopwatch.Add(ctx, since)
		if err = got.Err; err == nil {
			return got.Val.(single).answer(license.Source{})
		}
	case <-tooSlow:
		stopwatch.Add(ctx, since)
	case <-ctx.Done():
		return license.License{}, license.Source{}, err
	}
	if fault.Is(err, fault.ProviderAuthFailed) {
		return license.License{}, license.Source{}, err
	}
	s, hasWrites = c.lastCopy(ctx, account, h, generation)
	if !hasWrites || time.Since(s.fetchedAt) > c.settings.TTL(account)+c.settings.StaleFor {
		return license.License{}, license.Source{}, err
	}
	return s.answer(license.Source{Hit: true, Stale: true})
}

// Held returns the last copy that Keyward has of a license, however old. It never calls the provider.
func (c *Cache) Held(ctx context.Context, account string, h license.Handle) (license.License, bool) {
	s, _ := c.lastCopy(ctx, account, h, c.generation(ctx, account))
	return s.license, s.license.ID != "" && !s.gone
}

// lastCopy is withLastWrite for the newest copy that this replica or the account's mirror has.
func (c *Cache) lastCopy(ctx context.Context, account string, h license.Handle, generation string) (_ single, hasWrites bool) {
	c.lastMirror(ctx, account) // It may have a copy that this replica lacks.
	if h.ID == "" {
		// Only the view knows the key of a license that was created since the fetch.
		if v, _ := c.view(ctx, account, generation); v.patched != nil {
			if l, ok := v.patched.written.Find(h.Key); ok {
				h = l.Handle()
			}
		}
	}
	return c.withLastWrite(ctx, account, c.heldCopy(account, h), h, generation)
}

// unshared keeps gets apart while Redis is down. There are no generations then, so a get that is
// under way may have begun before a write.
func unshared(generation string) string {
	if generation == "" {
		return rand.Text()
	}
	return ""
}

// FetchOne always asks the provider for a license, and caches the result.
func (c *Cache) FetchOne(ctx context.Context, account string, driver license.GettingDriver, h license.Handle) (license.License, license.Source, error) {
	s, err := c.fetchSingle(ctx, account, driver, h, c.generation(ctx, account))
	if err != nil {
		return license.License{}, license.Source{}, err
	}
	return s.answer(license.Source{})
}

func (c *Cache) fetchSingle(ctx context.Context, account string, driver license.GettingDriver, h license.Handle, generation string) (single, error) {
	began := stamp{generation: generation, fetchedAt: time.Now()}
	l, err := driver.Get(ctx, h)
	s := single{stamp: began, license: l}
	switch {
	case errors.Is(err, license.ErrNotFound):
		// The copy that is held must not serve again.
		s = single{stamp: began, license: c.heldCopy(account, h).license, gone: true}
	case err != nil:
		return single{}, err
	}
	c.keepSingle(account, s)
	return s, nil
}

func singleKey(account, ref string) string { return account + ":" + ref }

// keepSingle stores a copy under its id and its key.
func (c *Cache) keepSingle(account string, s single) {
	for _, ref := range []string{s.license.ID, s.license.Key} {
		if ref != "" {
			c.singles.Set(singleKey(account, ref), s, sizeOf(s.license))
		}
	}
}

// heldCopy returns the newest copy in this replica's memory.
func (c *Cache) heldCopy(account string, h license.Handle) single {
	ref := cmp.Or(h.ID, h.Key)
	s, _ := c.singles.Get(singleKey(account, ref))
	k, ok := c.mirrors.Get(account)
	if !ok || !k.mirror.fetchedAt.After(s.fetchedAt) {
		return s
	}
	l, listed := k.mirror.Find(ref)
	if !listed && s.fetchedAt.IsZero() {
		return s
	}
	if !listed {
		l = s.license
	}
	return single{stamp: k.mirror.stamp, license: l, gone: !listed}
}

// withLastWrite returns the license as Keyward last wrote it, if that is newer than s. hasWrites is
// false if the result may lack a write, because the journal cannot be read.
func (c *Cache) withLastWrite(ctx context.Context, account string, s single, h license.Handle, generation string) (_ single, hasWrites bool) {
	id := cmp.Or(h.ID, s.license.ID)
	if id == "" || (generation != "" && s.generation == generation) {
		return s, true
	}
	w, at, err := c.history.Last(ctx, account, id)
	switch {
	case err != nil:
		return s, false
	case !at.After(s.fetchedAt):
		return s, true
	case w == nil:
		return single{stamp: stamp{fetchedAt: at}, license: s.license, gone: true}, true
	}
	return single{stamp: stamp{fetchedAt: at}, license: *w}, true
}
