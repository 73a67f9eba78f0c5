package consumer

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
)

// maxNarrowed is how many tokens a Narrowing lists.
const maxNarrowed = 20

// Narrowing is what a change of a consumer's abilities takes from its tokens.
type Narrowing struct {
	// Removed is the abilities that the consumer loses.
	Removed Abilities
	// Total counts the unexpired tokens that have any of them. Tokens is those that were used last.
	Total  int
	Tokens []Token
}

// Narrowing returns what Update would take from c's tokens, if it gave c these abilities.
func (s *Service) Narrowing(ctx context.Context, c Consumer, abilities []string) (Narrowing, error) {
	faults := fault.Fields{}
	n := Narrowing{Removed: c.Abilities.without(parseAbilities(abilities, faults))}
	if err := faults.Err(); err != nil {
		return Narrowing{}, err
	}
	rows, _ := s.db.Query(ctx, `SELECT `+tokenColumns+`, count(*) OVER () FROM tokens t JOIN consumers c ON c.id = t.consumer_id
		WHERE c.id = $1 AND coalesce(t.abilities, c.abilities) && $2 AND (t.expires_at IS NULL OR t.expires_at > now())
		ORDER BY t.last_used_at DESC NULLS LAST, t.created_at LIMIT $3`, c.ID, n.Removed, maxNarrowed)
	var err error
	n.Tokens, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (t Token, err error) {
		err = row.Scan(append(t.fields(), &n.Total)...)
		return t, err
	})
	return n, err
}

// narrowTokens takes the abilities that a consumer has lost from those of its tokens that name their own.
func narrowTokens(ctx context.Context, tx pgx.Tx, consumerID string, removed Abilities) error {
	if len(removed) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		UPDATE tokens SET abilities = ARRAY(SELECT a FROM unnest(abilities) a WHERE a <> ALL($2))
		WHERE consumer_id = $1 AND abilities && $2`, consumerID, removed)
	return err
}

func (as Abilities) without(others Abilities) Abilities {
	return slices.DeleteFunc(slices.Clone(as), others.Has)
}
