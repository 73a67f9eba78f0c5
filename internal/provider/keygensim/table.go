package keygensim

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"
)

// row is a record of any kind.
type row[T any] interface {
	position() position
	// filled returns the row with the values that Keygen gives to what was left out.
	filled() T
	// resource returns the row as the API shows it.
	resource(a *Account) resource
}

// position is a row's place in every list.
type position struct {
	created time.Time
	id      string
}

func (p position) compare(other position) int {
	return cmp.Or(p.created.Compare(other.created), cmp.Compare(p.id, other.id))
}

// identify gives a new row its id and its creation time, unless it has them.
func identify(id *string, created *time.Time) {
	if *id == "" {
		*id = uuid.NewString()
	}
	if created.IsZero() {
		*created = time.Now()
	}
	*created = created.UTC().Round(0)
}

// table holds rows, oldest first. A row is found without a scan, so that paging through a large
// account measures the driver and not the simulator.
type table[T row[T]] struct {
	Rows    []T
	created map[string]time.Time // by id; nil until it is needed
}

// index returns where the row with the given id is in Rows.
func (t *table[T]) index(id string) (int, bool) {
	if t.created == nil {
		t.created = make(map[string]time.Time, len(t.Rows))
		for _, r := range t.Rows {
			t.created[r.position().id] = r.position().created
		}
	}
	created, ok := t.created[id]
	if !ok {
		return 0, false
	}
	return search(t.Rows, position{created, id})
}

func search[T row[T]](rows []T, at position) (int, bool) {
	return slices.BinarySearchFunc(rows, at, func(r T, at position) int { return r.position().compare(at) })
}

func (t *table[T]) get(id string) (found T, ok bool) {
	i, ok := t.index(id)
	if !ok {
		return found, false
	}
	return t.Rows[i], true
}

// put adds a row, or replaces the row with the same id.
func (t *table[T]) put(r T) T {
	at := r.position()
	t.remove(at.id)
	i, _ := search(t.Rows, at)
	t.Rows = slices.Insert(t.Rows, i, r)
	t.created[at.id] = at.created
	return r
}

func (t *table[T]) remove(id string) {
	if i, ok := t.index(id); ok {
		t.Rows = slices.Delete(t.Rows, i, i+1)
		delete(t.created, id)
	}
}

// where returns a table of the rows that match.
func (t *table[T]) where(match func(T) bool) *table[T] {
	var matching table[T]
	for _, r := range t.Rows {
		if match(r) {
			matching.Rows = append(matching.Rows, r)
		}
	}
	return &matching
}
