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

// overhead estimates the bytes of memory that one license's tags use, besides their text.
const overhead = 300

// Set is a snapshot of all of one consumer's tags.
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
	// size is the length of the metadata in bytes. It is set even if the metadata was not loaded,
	// which happens once the set holds maxMetadata bytes of it.
	size int
}

func (s *Set) fill(rows pgx.Rows) error {
	s.byID = map[string]*entry{}
	s.byReference = map[string][]string{}
	s.byEmail = map[string][]string{}
	s.bytes = overhead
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

// Narrow turns the filters of q that depend on tags (reference, email and the searches) into a form
// that a cached list can apply.
func (s *Set) Narrow(q license.Query) (n cache.Narrowing) {
	email := field.Fold(q.Email)
	search := field.Fold(q.Search)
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
		n.Keep = append(n.Keep, func(l license.License) bool {
			e, tagged := s.byID[l.ID]
			return has(l.Name) || (tagged && (has(e.Reference) || has(e.Email)))
		})
	}
	if !q.Part.IsZero() {
		n.Keep = append(n.Keep, func(l license.License) bool {
			if e, tagged := s.byID[l.ID]; tagged {
				l.Tags = &e.Tags
			}
			return q.Part.In(l) != ""
		})
	}
	if q.KeyEnd != "" {
		n.Keep = append(n.Keep, func(l license.License) bool { return license.HasKeyEnd(l.Key, q.KeyEnd) })
	}
	if q.HasReference != nil {
		n.Keep = append(n.Keep, func(l license.License) bool {
			e, tagged := s.byID[l.ID]
			return (tagged && e.Reference != "") == *q.HasReference
		})
	}
	return n
}

// Tag returns a copy of a page with the consumer's tags added to its licenses. The page itself is
// not changed, because other consumers may share the cached list.
//
// Once the metadata on the page reaches the query's MaxBytes, Tag cuts the page short and marks it
// Partial.
func (s *Set) Tag(ctx context.Context, page license.Page, q license.Query) (license.Page, error) {
	page.Version += s.digest
	if len(s.byID) == 0 {
		return page, nil
	}
	page.Items = slices.Clone(page.Items)
	var missing map[string]*license.Tags
	size := 0
	for i := range page.Items {
		if q.MaxBytes > 0 && size >= q.MaxBytes {
			page.Next = q.CursorOf(page.Items[i-1])
			page.Items = page.Items[:i]
			page.Partial = true
			break
		}
		l := &page.Items[i]
		e, tagged := s.byID[l.ID]
		if !tagged {
			continue
		}
		l.Tags = &e.Tags
		size += e.size
		if e.Metadata == nil && e.size > 0 {
			// The metadata is not in memory. It is fetched into a copy, since readers share the set.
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
