package local

import "context"

// HasPayment implements license.Cashier.
func (p Provider) HasPayment(ctx context.Context, id string) (arrived bool, err error) {
	err = p.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM payments WHERE consumer_id = $1 AND id = $2 AND received_at IS NOT NULL)`,
		p.consumerID, id).Scan(&arrived)
	return arrived, err
}
