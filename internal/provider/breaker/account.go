package breaker

import (
	"maps"
	"strings"

	"keyward/internal/provider/policy"
)

// Order holds what admins have set for one account's breaker.
type Order struct {
	Settings policy.Breaker
	Held     bool
	// Resets counts how often admins have reset the breaker. A replica resets its own copy when the
	// count changes.
	Resets int64
}

// Direct replaces the orders of all accounts. The keys are account ids, each of which starts with
// its provider's name and a colon.
func (c *Coordinator) Direct(orders map[string]Order) {
	for _, g := range c.groups {
		mine := maps.Clone(orders)
		maps.DeleteFunc(mine, func(account string, _ Order) bool { return !strings.HasPrefix(account, g.provider+":") })
		g.direct(mine)
	}
}

// direct replaces the group's orders. It drops the breaker of each account whose order has changed,
// so that the account's next call gets a new, closed one.
func (g *Group) direct(orders map[string]Order) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, order := range orders {
		if order != g.order(id) {
			delete(g.accounts, id)
		}
	}
	g.orders = orders
}

func (g *Group) order(account string) Order {
	if order, ok := g.orders[account]; ok {
		return order
	}
	return Order{Settings: g.settings}
}
