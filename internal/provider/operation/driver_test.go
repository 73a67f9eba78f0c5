package operation_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/statamic"
)

var (
	errDown = fault.New(fault.ProviderError, "the provider is down")
	errLost = fmt.Errorf("%w: %w", license.ErrOutcomeUnknown, errDown)
)

// A reply is how one call goes. It has its effect only if act is called.
type reply func(act func()) error

func healthy(act func()) error { act(); return nil }
func down(func()) error        { return errDown }

// To the journal these two look the same.
func committed(act func()) error { act(); return errLost }
func dropped(func()) error       { return errLost }

// meanwhile runs f after the call has had its effect, and before it returns.
func meanwhile(f func()) reply {
	return func(act func()) error { act(); f(); return nil }
}

// driver is one account at a provider that follows a script.
type driver struct {
	// ClaimingDriver supplies Statamic's rules. Every call is overridden.
	license.ClaimingDriver
	id string
	// repeats makes the account a repeater's. shares makes it a second token for another's licenses.
	repeats bool
	shares  *driver

	mu      sync.Mutex
	sites   []license.License
	scripts map[string][]reply
	calls   map[string]int
	// slipped is the id of a site that the next list misses between two pages.
	slipped string
}

var statamicRules = statamic.At(&url.URL{}).Connect(nil, "", license.Access{}).(license.ClaimingDriver)

func newDriver() *driver {
	return &driver{ClaimingDriver: statamicRules, id: rand.Text(), scripts: map[string][]reply{}, calls: map[string]int{}}
}

func (d *driver) asAccount() operation.Account {
	if d.repeats {
		return operation.Account{ID: d.id, Driver: repeater{books: cmp.Or(d.shares, d)}}
	}
	return operation.Account{ID: d.id, Driver: d}
}

// read names the call by which the journal looks a write up.
func (d *driver) read() string {
	if d.repeats {
		return "get"
	}
	return "list"
}

// script queues replies for the next calls of one kind: list, get, create, update or delete.
func (d *driver) script(call string, replies ...reply) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.scripts[call] = append(d.scripts[call], replies...)
}

func (d *driver) count(call string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls[call]
}

func (d *driver) play(call string, effect func()) error {
	d.mu.Lock()
	d.calls[call]++
	next := healthy
	if script := d.scripts[call]; len(script) > 0 {
		next, d.scripts[call] = script[0], script[1:]
	}
	d.mu.Unlock()
	return next(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		effect()
	})
}

func (d *driver) add(c license.Change) license.License {
	key := rand.Text()
	l := license.License{ID: license.DeriveID(key), Key: key, Name: c.Name.Value, Domains: c.Domains.Value}
	d.sites = append(d.sites, l)
	return l
}

func (d *driver) Ready() error { return nil }

func (d *driver) Each(_ context.Context, visit func(license.License)) (pages int, err error) {
	err = d.play("list", func() {
		pages = 1
		for _, l := range d.sites {
			if l.ID == d.slipped {
				d.slipped, pages = "", 2
			} else {
				visit(l)
			}
		}
	})
	return pages, err
}

func (d *driver) Create(_ context.Context, _ string, c license.Change) (l license.License, err error) {
	err = d.play("create", func() { l = d.add(c) })
	return l, err
}

func (d *driver) Update(_ context.Context, h license.Handle, c license.Change) (l license.License, err error) {
	err = d.play("update", func() {
		site := &d.sites[slices.IndexFunc(d.sites, hasKey(h.Key))]
		site.Name, site.Domains = c.Name.Or(site.Name), c.Domains.Or(site.Domains)
		l = *site
	})
	return l, err
}

func (d *driver) Delete(_ context.Context, h license.Handle) error {
	return d.play("delete", func() { d.sites = slices.DeleteFunc(d.sites, hasKey(h.Key)) })
}

func hasKey(key string) func(license.License) bool {
	return func(l license.License) bool { return l.Key == key }
}
