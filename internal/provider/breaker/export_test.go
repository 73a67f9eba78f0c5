package breaker

// Tidy is the part of Gossip that needs no Redis.
func (p *Group) Tidy() { p.takeOpenings() }
