package certificate

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/event"
)

// maxNamed is how many consumers a refused export names.
const maxNamed = 10

// Export returns a consumer's identity. Whoever has it can sign with its keys, so Export refuses keys that
// another consumer can sign with, and keys that another vendor's builds trust.
//
// An upgrade gives the shared keys to every consumer, also to those that sell nothing, such as an admin. If
// only such consumers share the keys, force withdraws the keys from them.
func (s *Signer) Export(ctx context.Context, c consumer.Consumer, force bool) (Identity, error) {
	if c.Account.Provider != consumer.Local {
		return Identity{}, fmt.Errorf("%q buys its licenses from %s and signs no certificates, so it has no identity to move; "+
			"create it on the other server with the same provider token", c.Name, c.Account.Provider)
	}
	identity := Identity{Format: identityFormat, Version: identityVersion, ID: c.ID, Name: c.Name}
	_, err := s.change(ctx, c.ID, func(tx pgx.Tx) error {
		if err := s.checkRing(ctx, tx); err != nil {
			return err
		}
		if err := s.endSharing(ctx, tx, c, force); err != nil {
			return err
		}
		keys, err := s.decryptKeys(ctx, tx, c.ID)
		if err != nil {
			return err
		}
		identity.Keys = keys
		return event.Record(ctx, tx, event.Event{Type: event.ConsumerExported, ConsumerID: c.ID, SubjectID: c.ID, Details: event.Details{Name: c.Name}})
	})
	return identity, err
}

func (s *Signer) decryptKeys(ctx context.Context, tx pgx.Tx, consumerID string) ([]IdentityKey, error) {
	rows, _ := tx.Query(ctx, `SELECT id, state, original, public_key, private_key, created_at, retired_at, listed_until
		FROM signing_keys WHERE consumer_id = $1 AND `+listed+` ORDER BY generation`, consumerID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (IdentityKey, error) {
		k, err := pgx.RowToStructByPos[IdentityKey](row)
		if err != nil || k.Private == nil {
			return k, err
		}
		k.Private, err = s.ring.Open(k.ID, k.Private)
		if err != nil {
			return k, fmt.Errorf("signing key %s: %w", k.ID, err)
		}
		return k, nil
	})
}

// sharer is another consumer that can sign with some of an exported consumer's keys.
type sharer struct {
	ID, Name string
	// Sells is set if the consumer has a license or a plan, and may therefore have shipped builds.
	Sells bool
}

// endSharing returns nil once c's keys are its own.
func (s *Signer) endSharing(ctx context.Context, tx pgx.Tx, c consumer.Consumer, force bool) error {
	rows, _ := tx.Query(ctx, `SELECT id FROM signing_keys k WHERE consumer_id = $1 AND private_key IS NOT NULL AND `+shared+` ORDER BY generation`, c.ID)
	keyIDs, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(keyIDs) == 0 {
		return err
	}
	rows, _ = tx.Query(ctx, `SELECT id, name, `+sells+`
		FROM consumers c WHERE id <> $1 AND id IN (SELECT consumer_id FROM signing_keys WHERE id = ANY($2))
		ORDER BY id FOR NO KEY UPDATE`, c.ID, keyIDs)
	sharers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[sharer])
	if err != nil {
		return err
	}
	var sellers []sharer
	var sharerIDs []string
	for _, other := range sharers {
		sharerIDs = append(sharerIDs, other.ID)
		if other.Sells {
			sellers = append(sellers, other)
		}
	}
	if len(sellers) > 0 {
		return fmt.Errorf(sharedWithSellers, c.Name, strings.Join(keyIDs, ", "), names(sellers), c.ID)
	}
	// This is read after the sharers, so that a withdrawal that commits meanwhile shows in one of the two reads.
	var unexportable bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM unexportable_keys WHERE id = ANY($1))`, keyIDs).Scan(&unexportable)
	if err != nil {
		return err
	}
	if unexportable {
		return fmt.Errorf(sharedWithSellers, c.Name, strings.Join(keyIDs, ", "), "the shipped builds of another vendor", c.ID)
	}
	if !force {
		return fmt.Errorf(sharedWithIdle, c.Name, names(sharers))
	}

	rows, _ = tx.Query(ctx, `DELETE FROM signing_keys WHERE consumer_id = ANY($1) AND id = ANY($2) RETURNING consumer_id, id`, sharerIDs, keyIDs)
	events, err := collectEvents(rows, event.SigningKeyWithdrawn)
	if err != nil {
		return err
	}
	if err := s.fillVacancies(ctx, tx, sharerIDs...); err != nil {
		return err
	}
	return event.RecordAll(ctx, tx, events)
}

const sharedWithSellers = `%[1]q shares the keys %[2]s with %[3]s, whose certificates the export could forge.

To give %[1]q its own keys, use its Signing keys page in the dashboard, or /api/consumers/%[4]s/signing-keys:
  1. Rotate until the current key is not shared. The second rotation locks out builds that send no known_keys.
  2. Ship a build with the new public keys, and wait until customers have it.
  3. Withdraw the shared keys, which locks out the builds that know no others`

const sharedWithIdle = `%[1]q shares its keys with consumers that have no license and no plan: %[2]s.
Add --force to withdraw the keys from those consumers and give them new ones. Do so only if they have made no build:
it would be locked out, and the export could forge its certificates`

func names(sharers []sharer) string {
	var quoted []string
	for _, other := range sharers[:min(len(sharers), maxNamed)] {
		quoted = append(quoted, fmt.Sprintf("%q", other.Name))
	}
	if more := len(sharers) - maxNamed; more > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(quoted, ", ")
}

// Import creates the consumer that an identity describes, with its keys and a first token.
func (s *Signer) Import(ctx context.Context, consumers *consumer.Service, identity Identity, in consumer.Input) (consumer.Consumer, consumer.Issued, error) {
	return consumers.CreateAs(ctx, identity.ID, in, func(ctx context.Context, tx pgx.Tx) error {
		if err := s.checkRing(ctx, tx); err != nil {
			return err
		}
		for i, k := range identity.Keys {
			var sealed []byte
			if len(k.Private) > 0 {
				sealed = s.ring.Seal(k.ID, k.Private)
			}
			var isShared bool
			err := tx.QueryRow(ctx, `INSERT INTO signing_keys AS k
					(consumer_id, id, generation, state, original, public_key, private_key, created_at, retired_at, listed_until)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING `+shared,
				identity.ID, k.ID, i+1, k.State, k.Original, k.Public, sealed, k.CreatedAt, k.RetiredAt, k.ListedUntil).Scan(&isShared)
			if err != nil {
				return err
			}
			if isShared && sealed != nil {
				return fmt.Errorf("another consumer on this server signs with the key %s", k.ID)
			}
		}
		return nil
	})
}
