package certificate

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/secret"
)

// EncryptionSample is where a replica stores a value that shows which ENCRYPTION_KEYS it has.
var EncryptionSample = secret.Column{Table: "encryption_sample", Name: "sealed"}

const sampleID = "sample"

var errNoSample = errors.New("ENCRYPTION_KEYS cannot be checked, because no replica has started on this database; start `keyward serve` first")

// StoreEncryptionSample is called by a replica as it starts, since a new server has nothing else that a command
// could test its ENCRYPTION_KEYS against. It replaces the older sample, whose key may have been lost.
func (s *Signer) StoreEncryptionSample(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `INSERT INTO encryption_sample (id, sealed) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed`,
		sampleID, s.ring.Seal(sampleID, []byte(sampleID)))
	return err
}

// checkRing fails if ENCRYPTION_KEYS cannot decrypt the replicas' sample. A command that was given the wrong
// ENCRYPTION_KEYS would otherwise store keys that no replica can use.
func (s *Signer) checkRing(ctx context.Context, tx pgx.Tx) error {
	var sealed []byte
	err := tx.QueryRow(ctx, `SELECT sealed FROM encryption_sample WHERE id = $1`, sampleID).Scan(&sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return errNoSample
	}
	if err != nil {
		return err
	}
	if _, err := s.ring.Open(sampleID, sealed); err != nil {
		return fmt.Errorf("the replicas' encrypted sample: %w; use the value that the replicas have", err)
	}
	return nil
}
