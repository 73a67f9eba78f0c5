package license

import (
	"context"
	"net/mail"
)

// VendorName returns the name by which customers know a vendor: its mail's sender, or else its consumer's name.
func VendorName(consumerName, mailFrom string) string {
	if sender, err := mail.ParseAddress(mailFrom); err == nil && sender.Name != "" {
		return sender.Name
	}
	return consumerName
}

// Vendor returns the name of a vendor that deals with its customers through Keyward, by mail or with a
// self-service plan. Anyone may ask, so it is "" for every other consumer, as for one that does not exist.
func (s LicenseeService) Vendor(ctx context.Context, consumerID string) (string, error) {
	return s.Registry.Vendor(ctx, ConsumerID(consumerID))
}
