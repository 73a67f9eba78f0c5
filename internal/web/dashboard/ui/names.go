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

// NamedListing is a listing together with the names of what its rows refer to.
type NamedListing[Row any] struct {
	Listing[Row]
	Names
	Known KnownNames
}

// Owner returns a row's consumer, with its page unless it was deleted. It is zero for a row without a consumer.
func (l NamedListing[Row]) Owner(consumerID string) Link {
	if name := l.Consumer(consumerID).Name; name != "" {
		return Link{Name: name, Href: BaseOf(consumerID)}
	}
	if name, ok := l.Known[consumerID]; ok {
		return Link{Name: name + " (deleted)"}
	}
	return Link{Name: consumerID}
}

// WithNames looks up the consumer of each row of a page, the ids that unnamed finds in a row, and the ids that
// a link has narrowed the page to. unnamed may be nil.
func WithNames[Row any](d Dashboard, v *Visit, page cursor.Page[Row], consumerID func(Row) string, unnamed func(Row) []string) (NamedListing[Row], error) {
	consumerIDs := []string{v.Filter("consumer_id")}
	otherIDs := []string{v.Filter("subject_id")}
	for _, row := range page.Items {
		consumerIDs = append(consumerIDs, consumerID(row))
		if unnamed != nil {
			otherIDs = append(otherIDs, unnamed(row)...)
		}
	}
	l := NamedListing[Row]{Listing: ByCursor(v, page), Names: Names{v.Consumer}, Known: KnownNames{}}
	if v.Consumer.ID == "" {
		consumers, err := d.Consumers.WithIDs(v.Context(), consumerIDs)
		if err != nil {
			return l, err
		}
		l.Names = consumers
	}
	for _, c := range l.Names {
		l.Known[c.ID] = c.Name
	}
	return l, d.learnNames(v, l.Known, append(consumerIDs, otherIDs...))
}
