package transfer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"keyward/internal/field"
)

// renewal is what the latest charge of a subscription says about its license.
type renewal struct {
	chargedAt           time.Time
	suspended           bool
	endsAt, cancelledAt *time.Time
	// unreadable is the line of a renewal that cannot be read, and so may be the latest. It is 0 if there is none.
	unreadable int
}

// isRenewal reports whether a row is a later charge in a list of sales.
func (t *table) isRenewal(cells []string) bool {
	return t.renewalAt >= 0 && slices.Contains(yes, strings.ToLower(cells[t.renewalAt]))
}

// findRenewals notes the latest renewal of each key. It is a pass of its own, because dates can be compared
// only after the first pass has found the order of day and month.
func (t *table) findRenewals(ctx context.Context, r *bufio.Reader) error {
	t.renewals = map[string]renewal{}
	s := splitter{r: r, comma: t.comma}
	for ctx.Err() == nil {
		rec, err := s.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if rec.line > t.headerLine && len(rec.cells) >= len(t.columns) && t.isRenewal(rec.cells) {
			t.noteRenewal(rec)
		}
	}
	return ctx.Err()
}

func (t *table) noteRenewal(rec record) {
	key := field.Unwrap(rec.cells[t.keyAt])
	latest := t.renewals[key]
	d, err := t.readCells(rec.cells)
	var chargedAt time.Time
	if d.CreatedAt.Value != nil {
		chargedAt = *d.CreatedAt.Value
	}
	switch {
	case err != nil:
		latest.unreadable = rec.line
	case chargedAt.After(latest.chargedAt):
		latest.chargedAt = chargedAt
		latest.suspended = d.isSuspended()
		latest.endsAt = d.ExpiresAt.Value
		latest.cancelledAt = d.cancelledAt
	case chargedAt.Equal(latest.chargedAt), chargedAt.IsZero():
		// Either charge may be the latest, so the limits of both hold.
		latest.suspended = latest.suspended || d.isSuspended()
		latest.endsAt = cmp.Or(latest.endsAt, d.ExpiresAt.Value)
		latest.cancelledAt = cmp.Or(latest.cancelledAt, d.cancelledAt)
	}
	t.renewals[key] = latest
}

// applyRenewal adds what the latest renewal says to a sale. The renewal is empty if the sale has none. A
// subscription that was cancelled and has no end date ends with its cancellation.
func (d *draft) applyRenewal(latest renewal) error {
	if latest.unreadable > 0 {
		return fmt.Errorf("its renewal in row %d has a date or a yes or no that cannot be read", latest.unreadable)
	}
	d.stopped = d.stopped || latest.suspended
	if end := cmp.Or(latest.endsAt, d.ExpiresAt.Value, latest.cancelledAt, d.cancelledAt); end != nil {
		d.ExpiresAt = field.Some(end)
	}
	return nil
}
