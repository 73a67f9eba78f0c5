package consumer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
)

// Token describes a credential for the API. Its secret is never stored.
type Token struct {
	ID        string
	Name      string
	Abilities Abilities
	// Follows is set if the token has no abilities of its own, and so always has its consumer's.
	Follows    bool
	ExpiresAt  *time.Time
	LastUsedAt *time.Time
	CreatedAt  time.Time
}

// Expired reports whether the token's time is up.
func (t Token) Expired(now time.Time) bool { return t.ExpiresAt != nil && !now.Before(*t.ExpiresAt) }

// Issued is a new token with its secret, which cannot be shown again.
type Issued struct {
	Token
	Secret string
}

func (t Issued) affected() affected { return affected{issued: []Hash{HashOf(t.Secret)}} }

// Hash is the SHA-256 of a token's secret. A secret is 256 random bits, so a
// slow hash would add nothing.
type Hash [sha256.Size]byte

// HashOf returns the hash of a secret.
func HashOf(secret string) Hash { return sha256.Sum256([]byte(secret)) }

func scanHash(row pgx.CollectableRow) (Hash, error) {
	var raw []byte
	if err := row.Scan(&raw); err != nil {
		return Hash{}, err
	}
	return Hash(raw), nil
}

const tokenColumns = `t.id, t.name, coalesce(t.abilities, c.abilities), t.abilities IS NULL, t.expires_at, t.last_used_at, t.created_at`

func (t *Token) fields() []any {
	return []any{&t.ID, &t.Name, &t.Abilities, &t.Follows, &t.ExpiresAt, &t.LastUsedAt, &t.CreatedAt}
}

var errNoSuchToken = fault.New(fault.NotFound, "that consumer has no such token")

// Issue makes a further token for a consumer.
func (s *Service) Issue(ctx context.Context, consumerID string, in TokenInput) (Issued, error) {
	var issued Issued
	err := s.commit(ctx, func(ctx context.Context, tx pgx.Tx) (_ affected, err error) {
		issued, err = issue(ctx, tx, consumerID, in)
		return issued.affected(), err
	})
	return issued, err
}

func issue(ctx context.Context, tx pgx.Tx, consumerID string, in TokenInput) (Issued, error) {
	t, err := in.check()
	if err != nil {
		return Issued{}, err
	}
	random := make([]byte, 32)
	rand.Read(random)
	issued := Issued{Secret: "kw_" + hex.EncodeToString(random)}
	hash := HashOf(issued.Secret)
	err = tx.QueryRow(ctx, `
		WITH t AS (
			INSERT INTO tokens (id, consumer_id, hash, name, abilities, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6) RETURNING *)
		SELECT `+tokenColumns+` FROM t JOIN consumers c ON c.id = t.consumer_id`,
		field.NewID("tok_"), consumerID, hash[:], t.Name, t.Abilities, t.ExpiresAt).Scan(issued.fields()...)
	if errors.Is(err, pgx.ErrNoRows) || postgres.Violates(err, "tokens_consumer") {
		return Issued{}, ErrNotFound
	} else if err != nil {
		return Issued{}, err
	}
	return issued, event.Record(ctx, tx, issued.event(event.TokenCreated, consumerID))
}

// Tokens returns a page of a consumer's tokens, oldest first, and the number of all.
func (s *Service) Tokens(ctx context.Context, consumerID string, offset, limit int) ([]Token, int, error) {
	var total int
	err := s.db.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM tokens WHERE consumer_id = c.id) FROM consumers c WHERE id = $1`, consumerID).Scan(&total)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, 0, ErrNotFound
	} else if err != nil {
		return nil, 0, err
	}
	rows, _ := s.db.Query(ctx, `SELECT `+tokenColumns+` FROM tokens t JOIN consumers c ON c.id = t.consumer_id
		WHERE t.id = ANY(ARRAY(SELECT id FROM tokens WHERE consumer_id = $1 ORDER BY created_at, id OFFSET $2 LIMIT $3))
			AND c.id = $1 ORDER BY t.created_at, t.id`, consumerID, offset, limit)
	page, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (t Token, err error) {
		err = row.Scan(t.fields()...)
		return t, err
	})
	return page, total, err
}

// Token returns one of a consumer's tokens.
func (s *Service) Token(ctx context.Context, consumerID, tokenID string) (t Token, err error) {
	err = s.db.QueryRow(ctx, `SELECT `+tokenColumns+` FROM tokens t JOIN consumers c ON c.id = t.consumer_id
		WHERE c.id = $1 AND t.id = $2`, consumerID, tokenID).Scan(t.fields()...)
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNoSuchToken
	}
	return t, err
}

// Exceptions returns, for each consumer, the abilities that one of its unexpired tokens has
// although the consumer does not.
func (s *Service) Exceptions(ctx context.Context, consumers []Consumer) ([]Abilities, error) {
	ids := make([]string, len(consumers))
	for i, c := range consumers {
		ids[i] = c.ID
	}
	rows, _ := s.db.Query(ctx, `SELECT ARRAY(
			SELECT DISTINCT a FROM consumers c JOIN tokens t ON t.consumer_id = c.id, unnest(t.abilities) a
			WHERE c.id = asked.id AND a <> ALL(c.abilities) AND (t.expires_at IS NULL OR t.expires_at > now()) ORDER BY a)
		FROM unnest($1::text[]) WITH ORDINALITY asked (id, place) ORDER BY place`, ids)
	return pgx.CollectRows(rows, pgx.RowTo[Abilities])
}

// Revoke deletes a token.
func (s *Service) Revoke(ctx context.Context, consumerID, tokenID string) error {
	return s.commit(ctx, func(ctx context.Context, tx pgx.Tx) (affected, error) {
		var hash []byte
		t := Token{ID: tokenID}
		err := tx.QueryRow(ctx, `DELETE FROM tokens WHERE consumer_id = $1 AND id = $2 RETURNING hash, name`,
			consumerID, tokenID).Scan(&hash, &t.Name)
		if errors.Is(err, pgx.ErrNoRows) {
			err = errNoSuchToken
		}
		if err != nil {
			return affected{}, err
		}
		return affected{changed: []Hash{Hash(hash)}}, event.Record(ctx, tx, t.event(event.TokenRevoked, consumerID))
	})
}
