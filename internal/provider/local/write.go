package local

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
)

// Create implements license.Provider.
func (p Provider) Create(ctx context.Context, req idempotency.Request, c license.Change, _ bool) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		plan, now, err := p.planToJoin(ctx, tx, c)
		if err != nil {
			return license.Receipt{}, err
		}
		if err := p.refuseTwin(ctx, tx, c.Terms.Key.Value); err != nil {
			return license.Receipt{}, err
		}
		l, err := insert(ctx, tx, p.consumerID, c.Issue(plan, now))
		return license.Receipt{License: &l}, err
	})
}

// edit locks a license, saves what change returns, and records the event e. If nothing changes, it neither
// saves nor records.
func (p Provider) edit(ctx context.Context, req idempotency.Request, ref string, e event.Event,
	change func(pgx.Tx, locked) (license.License, error),
) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		old, err := p.lock(ctx, tx, req, ref)
		if err != nil {
			return license.Receipt{}, err
		}
		l, err := change(tx, old)
		if err != nil {
			return license.Receipt{}, err
		}
		changed := l.Changes(old.License)
		if len(changed) == 0 {
			return license.Receipt{License: &old.License}, nil
		}
		if e.Type == event.LicenseUpdated {
			e.Details.Changed = changed
		}
		e.Details.Difference = event.Compare(old.Audited(), l.Audited())
		l, err = p.saveChange(ctx, tx, old, l, e)
		return license.Receipt{License: &l}, err
	})
}

// saveChange saves l in place of old, records the event e, and frees the seats that the change displaces.
func (p Provider) saveChange(ctx context.Context, tx pgx.Tx, old locked, l license.License, e event.Event) (license.License, error) {
	l, err := save(ctx, tx, p.consumerID, l)
	if err != nil {
		return l, err
	}
	if err := record(ctx, tx, p.consumerID, l, e); err != nil {
		return l, err
	}
	if err := carryCounts(ctx, tx, old, l); err != nil {
		return l, err
	}
	if displacesSeats(old, l) {
		_, err = freeDisplaced(ctx, tx, p.consumerID, old, l)
	}
	return l, err
}

// lock locks the license with the given id or key, and checks the request's If-Match against it.
func (p Provider) lock(ctx context.Context, tx pgx.Tx, req idempotency.Request, ref string) (locked, error) {
	l, err := lock(ctx, tx, matching(ref), p.consumerID, ref)
	if err != nil {
		return l, err
	}
	return l, req.IfMatch.Check(l.Version)
}

// Update implements license.Provider.
func (p Provider) Update(ctx context.Context, req idempotency.Request, ref string, c license.Change) (license.Receipt, error) {
	return p.edit(ctx, req, ref, event.Event{Type: event.LicenseUpdated}, func(tx pgx.Tx, old locked) (license.License, error) {
		return p.apply(ctx, tx, old, c)
	})
}

// apply returns the license as an update would leave it.
func (p Provider) apply(ctx context.Context, tx pgx.Tx, old locked, c license.Change) (license.License, error) {
	plan, _, err := p.planToJoin(ctx, tx, c)
	if err != nil {
		return license.License{}, err
	}
	return c.Apply(old.License, plan, old.seats > 0, old.now)
}

// PreviewUpdate implements license.Authority.
func (p Provider) PreviewUpdate(ctx context.Context, req idempotency.Request, ref string, c license.Change) (license.Preview, error) {
	var preview license.Preview
	err := pgx.BeginFunc(ctx, p.db, func(tx pgx.Tx) error {
		old, err := p.lock(ctx, tx, req, ref)
		if err != nil {
			return err
		}
		l, err := p.apply(ctx, tx, old, c)
		if err != nil {
			return err
		}
		preview = license.Preview{Before: old.License, After: l}
		if displacesSeats(old, l) {
			preview.SeatsFreed, err = countDisplaced(ctx, tx, old, l)
		}
		return err
	})
	return preview, err
}

// SetSuspended implements license.Suspender.
func (p Provider) SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool, reason string) (license.Receipt, error) {
	e := event.Event{Type: event.LicenseReinstated, Details: event.Details{Reason: reason}}
	status := license.Active
	if suspended {
		e.Type = event.LicenseSuspended
		status = license.Suspended
	}
	return p.edit(ctx, req, ref, e, func(_ pgx.Tx, l locked) (license.License, error) {
		l.Terms = new(*l.Terms)
		l.Terms.Status = status
		l.Terms.Unpaid = false
		return l.License, nil
	})
}

// Rotate implements license.Authority.
func (p Provider) Rotate(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	return p.edit(ctx, req, ref, event.Event{Type: event.LicenseRotated}, func(tx pgx.Tx, l locked) (license.License, error) {
		err := p.retireKey(ctx, tx, l.License)
		l.Key = license.NewKey()
		return l.License, err
	})
}

// Renew implements license.Renewer.
func (p Provider) Renew(ctx context.Context, req idempotency.Request, ref string, r license.Renewal) (license.Receipt, error) {
	return p.edit(ctx, req, ref, event.Event{Type: event.LicenseRenewed}, func(_ pgx.Tx, l locked) (license.License, error) {
		return r.Apply(l.License, l.now)
	})
}

// Delete implements license.Provider.
func (p Provider) Delete(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		l, err := scan(tx.QueryRow(ctx, `DELETE FROM licenses l WHERE`+matching(ref)+`RETURNING `+columns, p.consumerID, license.Spellings(ref)))
		if errors.Is(err, license.ErrNotFound) {
			return license.Receipt{}, nil
		}
		if err != nil {
			return license.Receipt{}, err
		}
		if err := req.IfMatch.Check(l.Version); err != nil {
			return license.Receipt{}, err
		}
		if err := p.retireKey(ctx, tx, l); err != nil {
			return license.Receipt{}, err
		}
		return license.Receipt{}, record(ctx, tx, p.consumerID, l, event.Event{Type: event.LicenseDeleted})
	})
}
