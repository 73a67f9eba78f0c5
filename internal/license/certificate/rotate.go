package certificate

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
)

// maxKeys bounds the keys of a consumer, since a retired key stays until it is withdrawn.
const maxKeys = 100

// ErrNoSuchKey is the answer for a key that the consumer does not have.
var ErrNoSuchKey = fault.New(fault.NotFound, "the consumer has no such signing key; it may be withdrawn already")

// RotationWarning says which builds are locked out when this next key becomes current, or is "" if none are.
func (k Key) RotationWarning() string {
	if k.Original {
		return ""
	}
	return "Builds made before " + k.CreatedAt.UTC().Format("2006-01-02 15:04 UTC") + " may not know the next key. " +
		"Those that do not know it and send no known_keys, as with older client libraries, will be locked out. Downloaded certificates are not affected."
}

// WithdrawalWarning says which builds are locked out when the key is withdrawn, or is "" if none are.
func (k Key) WithdrawalWarning() string {
	const void = "Software that fetches the public keys will reject the certificates that this key has signed."
	switch {
	case k.State == Next:
		return "" // A build that knows the next key also knows the current key.
	case k.ListedUntil != nil:
		return void
	case k.State == Current:
		return "The next key will take over, and builds that do not know it may be locked out. " + void
	default:
		return "Builds that know no other key that can sign will be locked out. " + void
	}
}

// Rotate retires a consumer's current key, puts the next key in its place, and makes a new next key. A
// rotation that locks builds out needs force.
func (s *Signer) Rotate(ctx context.Context, consumerID string, force bool) ([]Key, error) {
	return s.change(ctx, consumerID, func(tx pgx.Tx) error { return s.rotate(ctx, tx, force, consumerID) })
}

// RotateAll is Rotate for every consumer that has keys. If one rotation is refused, none is made.
func (s *Signer) RotateAll(ctx context.Context, force bool) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT id FROM consumers WHERE id IN (SELECT consumer_id FROM signing_keys) ORDER BY id FOR NO KEY UPDATE`)
		consumerIDs, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		if err := s.addMissingKeys(ctx, tx, consumerIDs...); err != nil {
			return err
		}
		return s.rotate(ctx, tx, force, consumerIDs...)
	})
}

func (s *Signer) rotate(ctx context.Context, tx pgx.Tx, force bool, consumerIDs ...string) error {
	if err := checkRotation(ctx, tx, force, consumerIDs); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `UPDATE signing_keys SET state = 'retired', retired_at = now()
		WHERE consumer_id = ANY($1) AND state = 'current' RETURNING consumer_id, id`, consumerIDs)
	events, err := collectEvents(rows, event.SigningKeyRotated)
	if err != nil {
		return err
	}
	if err := s.fillVacancies(ctx, tx, consumerIDs...); err != nil {
		return err
	}
	return event.RecordAll(ctx, tx, events)
}

// collectEvents returns an event for each row, which has the ids of a consumer and of its key.
func collectEvents(rows pgx.Rows, what event.Type) ([]event.Event, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (event.Event, error) {
		e := event.Event{Type: what}
		err := row.Scan(&e.ConsumerID, &e.SubjectID)
		return e, err
	})
}

// checkRotation refuses if one of the consumers has no room for another key, or if its rotation locks builds
// out and is not forced.
func checkRotation(ctx context.Context, tx pgx.Tx, force bool, consumerIDs []string) error {
	var name string
	var count int
	var published time.Time
	var original bool
	rows, _ := tx.Query(ctx, `SELECT c.name, (SELECT count(*) FROM signing_keys WHERE consumer_id = c.id AND `+listed+`), k.created_at, k.original
		FROM consumers c JOIN signing_keys k ON k.consumer_id = c.id AND k.state = 'next' WHERE c.id = ANY($1) ORDER BY c.name`, consumerIDs)
	_, err := pgx.ForEachRow(rows, []any{&name, &count, &published, &original}, func() error {
		if count >= maxKeys {
			return fault.New(fault.QuotaExceeded, "%q has %d signing keys, which is the limit; withdraw a retired key first", name, count)
		}
		warning := Key{CreatedAt: published, Original: original}.RotationWarning()
		if warning != "" && !force {
			return fault.New(fault.LocksOutBuilds, "Rotating the keys of %q needs force. %s", name, warning)
		}
		return nil
	})
	return err
}

// fillVacancies promotes the next key of each consumer that has no current key, and makes the keys that are
// then missing.
func (s *Signer) fillVacancies(ctx context.Context, tx pgx.Tx, consumerIDs ...string) error {
	_, err := tx.Exec(ctx, `UPDATE signing_keys k SET state = 'current' WHERE consumer_id = ANY($1) AND state = 'next'
		AND NOT EXISTS (SELECT FROM signing_keys WHERE consumer_id = k.consumer_id AND state = 'current')`, consumerIDs)
	if err != nil {
		return err
	}
	return s.addMissingKeys(ctx, tx, consumerIDs...)
}

// Withdraw erases one of a consumer's keys, so that the key neither signs nor is published for that consumer
// again. A current or next key is replaced. A withdrawal that locks builds out needs force.
func (s *Signer) Withdraw(ctx context.Context, consumerID, keyID string, force bool) error {
	_, err := s.change(ctx, consumerID, func(tx pgx.Tx) error {
		var k Key
		// A vendor's builds go on trusting a withdrawn key, so a shared key is remembered, and Export refuses it.
		err := tx.QueryRow(ctx, `
			WITH remembered AS (
				INSERT INTO unexportable_keys (id)
				SELECT k.id FROM signing_keys k JOIN consumers c ON c.id = k.consumer_id
				WHERE c.id = $1 AND k.id = $2 AND k.private_key IS NOT NULL AND `+shared+` AND `+sells+`
				ON CONFLICT DO NOTHING)
			DELETE FROM signing_keys WHERE consumer_id = $1 AND id = $2 RETURNING state, listed_until`,
			consumerID, keyID).Scan(&k.State, &k.ListedUntil)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrNoSuchKey
		}
		if err != nil {
			return err
		}
		if warning := k.WithdrawalWarning(); warning != "" && !force {
			return fault.New(fault.LocksOutBuilds, "Withdrawing this key needs force. %s", warning)
		}
		if err := s.fillVacancies(ctx, tx, consumerID); err != nil {
			return err
		}
		return event.Record(ctx, tx, event.Event{Type: event.SigningKeyWithdrawn, ConsumerID: consumerID, SubjectID: keyID})
	})
	return err
}
