package remote

import (
	"context"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// seatReader is the license.SeatReader of a driver that can list seats.
type seatReader struct {
	Provider
	driver license.SeatDriver
}

// Activations implements license.SeatReader. Seats are taken at the provider and never through
// Keyward, so they are not cached.
func (p seatReader) Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[license.Activation], error) {
	l, _, err := p.untagged(ctx, ref, false)
	if err != nil {
		return cursor.Page[license.Activation]{}, err
	}
	seats, err := p.driver.Seats(ctx, l.Handle())
	return pageOf(seats, license.Activation.Cursor, after, limit), err
}
