package operation_test

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"keyward/internal/license"
)

// repeater is a driver without domains, whose ids are not hashes and whose writes are safe to
// repeat. It keeps its licenses and its script in a driver.
type repeater struct{ books *driver }

func newRepeater() *driver {
	d := newDriver()
	d.id = "repeater:" + d.id
	d.repeats = true
	return d
}

func (repeater) Traits() license.Traits {
	return license.Traits{Fields: []string{"name", "expires_at", "max_activations"}}
}

func (repeater) Identify(ref string) license.Handle {
	if license.IsID(ref) {
		return license.Handle{ID: ref}
	}
	return license.Handle{Key: ref}
}

func (repeater) IDFor(operationID string) string {
	return license.IDPrefix + strings.TrimPrefix(operationID, "op_")
}

func (repeater) CheckCreate(license.Change) error { return nil }
func (repeater) CheckUpdate(license.Change) error { return nil }
func (repeater) Ready() error                     { return nil }

func (r repeater) Each(ctx context.Context, visit func(license.License)) (int, error) {
	return r.books.Each(ctx, visit)
}

func (r repeater) Get(_ context.Context, h license.Handle) (license.License, error) {
	return r.on("get", h, func(int) {})
}

func (r repeater) Create(_ context.Context, operationID string, c license.Change) (l license.License, err error) {
	err = r.books.play("create", func() {
		id := r.IDFor(operationID)
		if i := r.index(license.Handle{ID: id}); i >= 0 {
			l = r.books.sites[i]
			return
		}
		l = c.LaidOver(license.License{
			ID: id, Key: rand.Text(), CreatedAt: time.Now().UTC().Truncate(time.Millisecond), Terms: &license.Terms{Status: license.Active},
		})
		r.books.sites = append(r.books.sites, l)
	})
	return l, err
}

func (r repeater) Update(_ context.Context, h license.Handle, c license.Change) (license.License, error) {
	return r.on("update", h, func(i int) { r.books.sites[i] = c.LaidOver(r.books.sites[i]) })
}

func (r repeater) SetSuspended(ctx context.Context, h license.Handle, suspended bool) (license.License, error) {
	return r.Update(ctx, h, suspend(license.License{}, suspended).Change)
}

func (r repeater) Delete(_ context.Context, h license.Handle) error {
	_, err := r.on("delete", h, func(i int) { r.books.sites = slices.Delete(r.books.sites, i, i+1) })
	return err
}

// on plays a call about one license, and returns that license as the call leaves it.
func (r repeater) on(call string, h license.Handle, effect func(index int)) (l license.License, err error) {
	found := false
	err = r.books.play(call, func() {
		if i := r.index(h); i >= 0 {
			found = true
			effect(i)
		}
		if i := r.index(h); i >= 0 {
			l = r.books.sites[i]
		}
	})
	if err == nil && !found {
		err = license.ErrNotFound
	}
	return l, err
}

func (r repeater) index(h license.Handle) int {
	return slices.IndexFunc(r.books.sites, func(l license.License) bool { return l.ID == h.ID || l.Key == h.Key })
}
