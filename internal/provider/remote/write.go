package remote

import (
	"context"
	"errors"

	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

// Create implements license.Provider.
func (p Provider) Create(ctx context.Context, req idempotency.Request, c license.Change, async bool) (license.Receipt, error) {
	if err := p.Account.Driver.CheckCreate(c); err != nil {
		return license.Receipt{}, err
	}
	w := operation.Write{Request: req, Kind: operation.Create, Change: c}
	if async {
		return p.Journal.Enqueue(ctx, p.Account, w)
	}
	return p.Journal.Run(ctx, p.Account, w)
}

// Update implements license.Provider.
func (p Provider) Update(ctx context.Context, req idempotency.Request, ref string, c license.Change) (license.Receipt, error) {
	if err := p.Account.Driver.CheckUpdate(c); err != nil {
		return license.Receipt{}, err
	}
	if !c.OnlyTags() {
		return p.write(ctx, ref, operation.Write{Request: req, Kind: operation.Update, Change: c})
	}
	l, err := p.lastKnown(ctx, field.Unwrap(ref))
	if err != nil {
		return license.Receipt{}, err
	}
	return p.Tags.Update(ctx, req, l, c.Terms)
}

// SetSuspended implements license.Suspender.
func (p Provider) SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool, reason string) (license.Receipt, error) {
	c := license.Change{Terms: license.TermsChange{Suspended: field.Some(suspended)}}
	return p.write(ctx, ref, operation.Write{Request: req, Kind: operation.Update, Change: c, Reason: reason})
}

// Renew implements license.Renewer.
func (p Provider) Renew(ctx context.Context, req idempotency.Request, ref string, r license.Renewal) (license.Receipt, error) {
	return p.write(ctx, ref, operation.Write{Request: req, Kind: operation.Update, Renewal: &r})
}

// Delete implements license.Provider.
func (p Provider) Delete(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	receipt, err := p.write(ctx, ref, operation.Write{Request: req, Kind: operation.Delete})
	if errors.Is(err, license.ErrNotFound) {
		return p.Journal.RecordNoOp(ctx, req)
	}
	return receipt, err
}

// write runs an update or a delete of the license with the given id or key.
func (p Provider) write(ctx context.Context, ref string, w operation.Write) (license.Receipt, error) {
	ref = field.Unwrap(ref)
	var err error
	if w.IfMatch != nil {
		w.Target, err = p.matching(ctx, ref, w.IfMatch)
	} else {
		w.Target, err = p.resolve(ctx, ref)
	}
	if err == nil {
		return p.Journal.Run(ctx, p.Account, w)
	}
	if w.IfMatch == nil && w.MayQueue && operation.IsTransient(err) {
		if target, known := p.resolveOffline(ctx, ref); known {
			w.Target = target
			return p.Journal.Enqueue(ctx, p.Account, w)
		}
	}
	return license.Receipt{}, err
}
