package license

import "context"

// HasPayment reports whether the payment with this id has arrived. A refund that came first does not count.
func (s Service) HasPayment(ctx context.Context, id string) (bool, error) {
	a, ok := s.Provider.(Authority)
	if !ok {
		return false, errUnsupported
	}
	return a.HasPayment(ctx, id)
}
