package dashboard

import (
	"keyward/internal/consumer"
	"keyward/internal/field/cursor"
)

// names is the consumers that a page refers to.
type names []consumer.Consumer

// Consumer returns one without a name if it has been deleted.
func (n names) Consumer(id string) consumer.Consumer {
	for _, c := range n {
		if c.ID == id {
			return c
		}
	}
	return consumer.Consumer{ID: id}
}

// named is a listing that knows whose its rows are.
type named[Row any] struct {
	listing[Row]
	names
}

func withNames[Row any](d dashboard, v *visit, page cursor.Page[Row], whose func(Row) string) (named[Row], error) {
	if v.consumer.ID != "" {
		return named[Row]{byCursor(v, page), names{v.consumer}}, nil
	}
	var ids []string
	for _, row := range page.Items {
		ids = append(ids, whose(row))
	}
	consumers, err := d.Consumers.WithIDs(v.Context(), ids)
	return named[Row]{byCursor(v, page), consumers}, err
}
