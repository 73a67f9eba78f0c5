package ui

import (
	"keyward/internal/consumer"
	"keyward/internal/field/cursor"
)

// Names is the consumers that a page refers to.
type Names []consumer.Consumer

// Consumer returns one without a name if it has been deleted.
func (n Names) Consumer(id string) consumer.Consumer {
	for _, c := range n {
		if c.ID == id {
			return c
		}
	}
	return consumer.Consumer{ID: id}
}

// NamedListing is a listing that knows whose its rows are.
type NamedListing[Row any] struct {
	Listing[Row]
	Names
}

func WithNames[Row any](d Dashboard, v *Visit, page cursor.Page[Row], whose func(Row) string) (NamedListing[Row], error) {
	if v.Consumer.ID != "" {
		return NamedListing[Row]{Listing: ByCursor(v, page), Names: Names{v.Consumer}}, nil
	}
	var ids []string
	for _, row := range page.Items {
		ids = append(ids, whose(row))
	}
	consumers, err := d.Consumers.WithIDs(v.Context(), ids)
	return NamedListing[Row]{Listing: ByCursor(v, page), Names: consumers}, err
}
