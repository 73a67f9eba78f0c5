package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/google/uuid"

	"keyward/internal/license"
	"keyward/internal/provider/keygen"
	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/rig"
)

// market is a simulated provider, as the scenarios that buy licenses need it.
type market interface {
	server(p *rig.Provider) *simulator.Server
	addConsumer(ctx context.Context, r *rig.Rig, name string) (rig.Consumer, error)
	orders(d drill) []order
	// direct opens an account, and returns its name and a way to send it an order without Keyward.
	direct(p *rig.Provider, number int) (account string, send sendOrder)
	// sold returns what the provider's own records hold for an account.
	sold(p *rig.Provider, account string) []purchase
}

type sendOrder func(ctx context.Context, client *http.Client, o order) (rig.Answer, error)

type statamicMarket struct{}

func (statamicMarket) server(p *rig.Provider) *simulator.Server { return p.Server }

func (statamicMarket) addConsumer(ctx context.Context, r *rig.Rig, name string) (rig.Consumer, error) {
	return r.AddConsumer(ctx, name)
}

func (statamicMarket) orders(d drill) []order { return d.orders() }

func (statamicMarket) direct(p *rig.Provider, number int) (string, sendOrder) {
	token := strconv.Itoa(number)
	return token, func(ctx context.Context, client *http.Client, o order) (rig.Answer, error) {
		return rig.Request{Method: http.MethodPost, Path: "/sites", Body: o.Body()}.Send(ctx, client, p.URL(), token)
	}
}

func (statamicMarket) sold(p *rig.Provider, account string) (sold []purchase) {
	for _, site := range p.Sites(account) {
		sold = append(sold, purchase{site.Domains[0], license.DeriveID(site.Key)})
	}
	return sold
}

// keygenMarket has no domains, so an order's domain is only its license's name.
type keygenMarket struct{}

func (keygenMarket) server(p *rig.Provider) *simulator.Server { return p.Keygen.Server }

func (keygenMarket) addConsumer(ctx context.Context, r *rig.Rig, name string) (rig.Consumer, error) {
	return r.AddKeygenConsumer(ctx, name)
}

// orders gives every order a key, because nothing else tells a client's retry from a new order.
func (keygenMarket) orders(d drill) []order {
	orders := d.orders()
	for i := range orders {
		orders[i].Plan = rig.KeygenPolicy
		orders[i].Key = fmt.Sprintf("order-%d", i)
	}
	return orders
}

func (keygenMarket) direct(p *rig.Provider, number int) (string, sendOrder) {
	account := p.AddKeygenAccount(strconv.Itoa(number))
	return account.Slug, func(ctx context.Context, client *http.Client, o order) (rig.Answer, error) {
		body := fmt.Sprintf(`{"data": {"type": "licenses", "attributes": {"name": %q},
			"relationships": {"policy": {"data": {"type": "policies", "id": %q}}}}}`, o.Domain, o.Plan)
		create := rig.Request{Method: http.MethodPost, Path: "/accounts/" + account.Slug + "/licenses", Body: body}
		return create.Send(ctx, client, p.KeygenURL(), account.Token)
	}
}

func (keygenMarket) sold(p *rig.Provider, account string) (sold []purchase) {
	for _, l := range p.Keygen.Account(account, "").Licenses() {
		sold = append(sold, purchase{l.Name, keygen.LicenseID(uuid.MustParse(l.ID))})
	}
	return sold
}
