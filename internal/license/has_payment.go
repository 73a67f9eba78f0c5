package license

import "context"

// HasPayment reports whether the payment with this id has arrived. A refund that came first does not count.
func (s Service) HasPayment(ctx context.Context, id string) (bool, error) {
	a, err := s.authority()
	if err != nil {
		return false, err
	}
	return a.HasPayment(ctx, id)
}
