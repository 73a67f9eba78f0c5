package ui

import (
	"keyward/internal/consumer"
	"keyward/internal/field/cursor"
)

// Names holds the consumers that a page refers to.
type Names []consumer.Consumer

// Consumer returns the consumer with an id. A deleted consumer has only its ID set.
func (n Names) Consumer(id string) consumer.Consumer {
	for _, c := range n {
		if c.ID == id {
			return c
		}
	}
	return consumer.Consumer{ID: id}
}

// NamedListing is a listing together with the consumers that its rows belong to.
type NamedListing[Row any] struct {
	Listing[Row]
	Names
}

// WithNames looks up the consumer of each row of a page.
func WithNames[Row any](d Dashboard, v *Visit, page cursor.Page[Row], consumerID func(Row) string) (NamedListing[Row], error) {
	if v.Consumer.ID != "" {
		return NamedListing[Row]{Listing: ByCursor(v, page), Names: Names{v.Consumer}}, nil
	}
	var ids []string
	for _, row := range page.Items {
		ids = append(ids, consumerID(row))
	}
	consumers, err := d.Consumers.WithIDs(v.Context(), ids)
	return NamedListing[Row]{Listing: ByCursor(v, page), Names: consumers}, err
}
