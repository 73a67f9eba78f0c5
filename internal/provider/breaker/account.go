package breaker

import (
	"maps"
	"strings"

	"keyward/internal/provider/policy"
)

// Order is what admins have decided for one account.
type Order struct {
	Settings policy.Breaker
	Held     bool
	// Resets counts them, so that each replica carries out each once.
	Resets int64
}

// Direct replaces the orders for single accounts, whose ids start with their provider's name.
func (c *Coordinator) Direct(orders map[string]Order) {
	for _, g := range c.groups {
		mine := maps.Clone(orders)
		maps.DeleteFunc(mine, func(account string, _ Order) bool { return !strings.HasPrefix(account, g.provider+":") })
		g.direct(mine)
	}
}

// direct gives a new, closed breaker to each account whose order has changed.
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
