package tags

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"keyward/internal/cache"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// overhead is what a license's tags cost beyond their text.
const overhead = 300

// Set is all of one consumer's tags at one moment.
type Set struct {
	db         *postgres.DB
	consumerID string
	marker     string
	loadedAt   time.Time

	byID                 map[string]*entry
	byReference, byEmail map[string][]string
	// digest is the same for equal sets, on any replica.
	digest string
	bytes  int
}

type entry struct {
	license.Tags
	// size is that of the metadata, which is left out past maxMetadata.
	size int
}

func (s *Set) fill(rows pgx.Rows) error {
	s.byID, s.byReference, s.byEmail, s.bytes = map[string]*entry{}, map[string][]string{}, map[string][]string{}, overhead
	digest := sha256.New()
	var id, written string
	var e entry
	_, err := pgx.ForEachRow(rows, []any{&id, &e.Reference, &e.Email, (*[]byte)(&e.Metadata), &e.size, &written}, func() error {
		s.byID[id] = new(e)
		s.byReference[e.Reference] = append(s.byReference[e.Reference], id)
		s.byEmail[field.Fold(e.Email)] = append(s.byEmail[field.Fold(e.Email)], id)
		s.bytes += overhead + len(e.Reference) + len(e.Email) + len(e.Metadata)
		_, err := io.WriteString(digest, id+written)
		return err
	})
	s.digest = hex.EncodeToString(digest.Sum(nil)[:8])
	return err
}

// Narrow returns the filters of q that are about tags.
func (s *Set) Narrow(q license.Query) (n cache.Narrowing) {
	email, search := field.Fold(q.Email), field.Fold(q.Search)
	switch {
	case q.Reference != "":
		n.IDs = slices.DeleteFunc(append([]string{}, s.byReference[q.Reference]...), func(id string) bool {
			return email != "" && field.Fold(s.byID[id].Email) != email
		})
	case email != "":
		n.IDs = append([]string{}, s.byEmail[email]...)
	}
	if search != "" {
		has := func(text string) bool { return strings.Contains(field.Fold(text), search) }
		n.Keep = func(l license.License) bool {
			e, tagged := s.byID[l.ID]
			return has(l.Name) || (tagged && (has(e.Reference) || has(e.Email)))
		}
	}
	return n
}

// Tag returns a page of a shared list with these tags on its licenses. It makes the
// page Partial once their metadata passes maxBytes, unless that is 0.
func (s *Set) Tag(ctx context.Context, page license.Page, maxBytes int) (license.Page, error) {
	page.Version += s.digest
	if len(s.byID) == 0 {
		return page, nil
	}
	page.Items = slices.Clone(page.Items)
	var missing map[string]*license.Tags
	for i, size := 0, 0; i < len(page.Items); i++ {
		if maxBytes > 0 && size >= maxBytes {
			page.Items, page.Next, page.Partial = page.Items[:i], page.Items[i-1].Cursor(), true
			break
		}
		l := &page.Items[i]
		e, tagged := s.byID[l.ID]
		if !tagged {
			continue
		}
		if l.Tags, size = &e.Tags, size+e.size; e.Metadata == nil && e.size > 0 {
			if missing == nil {
				missing = map[string]*license.Tags{}
			}
			l.Tags = new(e.Tags)
			missing[l.ID] = l.Tags
		}
	}
	if missing == nil {
		return page, nil
	}
	return page, s.fetchMetadata(ctx, missing)
}

func (s *Set) fetchMetadata(ctx context.Context, into map[string]*license.Tags) error {
	var id, metadata string
	rows, _ := s.db.Query(ctx, `SELECT license_id, metadata FROM tags WHERE consumer_id = $1 AND license_id = ANY($2)`,
		s.consumerID, slices.Collect(maps.Keys(into)))
	_, err := pgx.ForEachRow(rows, []any{&id, &metadata}, func() error {
		into[id].Metadata = jsontext.Value(metadata)
		return nil
	})
	return err
}
