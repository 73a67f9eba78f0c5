package dashboard

import (
	"keyward/internal/consumer"
	"keyward/internal/field/cursor"
)

// named is a listing that knows the consumers which its rows refer to.
type named[Row any] struct {
	listing[Row]
	consumers []consumer.Consumer
}

func withNames[Row any](d dashboard, v *visit, page cursor.Page[Row], refersTo func(Row) []string) (named[Row], error) {
	var ids []string
	for _, row := range page.Items {
		ids = append(ids, refersTo(row)...)
	}
	consumers, err := d.Consumers.WithIDs(v.Context(), ids)
	return named[Row]{byCursor(v, page), consumers}, err
}

// Consumer returns one without a name if it has been deleted.
func (n named[Row]) Consumer(id string) consumer.Consumer {
	for _, c := range n.consumers {
		if c.ID == id {
			return c
		}
	}
	return consumer.Consumer{ID: id}
}
