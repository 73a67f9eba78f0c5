package dev

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"keyward/internal/field"
	"keyward/internal/stripe/stripesim"
)

const (
	defaultPlan  = "demo-yearly"
	defaultBuyer = "ann@example.com"
)

const shopWelcome = `Play a Stripe purchase, a renewal and a refund at %[1]s or with:

  curl -X POST %[1]s/purchase
  curl -X POST %[1]s/renew
  curl -X POST %[1]s/refund

`

//go:embed shop.html
var shopHTML string

var shopPage = template.Must(template.New("shop").Parse(shopHTML))

// shopControl plays the shop's events for a browser or for curl.
type shopControl struct {
	*shop
	mailURL string
}

// startShop needs the mailbox and the seeded vendor.
func (s *Stack) startShop() (err error) {
	s.env.stripeSecret = cmp.Or(s.env.stripeSecret, stripesim.NewID("whsec_"))
	c := shopControl{mailURL: s.env.mailURL, shop: &shop{
		api:        vendorAPI{url: s.env.url, token: s.env.localToken},
		consumerID: s.env.consumerID,
		account:    stripesim.Account{Secret: s.env.stripeSecret},
		mailbox:    s.mailbox,
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.show(w, r, nil)
	})
	mux.Handle("POST /purchase", c.play(func(r *http.Request) (string, error) {
		return c.purchase(r.Context(), formValue(r, "plan", defaultPlan), formValue(r, "email", defaultBuyer))
	}, "plan", "email"))
	mux.Handle("POST /renew", c.playOnOrder(c.renew))
	mux.Handle("POST /refund", c.playOnOrder(c.refund))
	s.env.stripeURL, err = s.serve(http.NewCrossOriginProtection().Handler(mux))
	return err
}

func formValue(r *http.Request, name, otherwise string) string {
	return cmp.Or(field.Trim(r.Form.Get(name)), otherwise)
}

// readForm refuses any field but the named ones.
func readForm(w http.ResponseWriter, r *http.Request, names []string) error {
	r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
	if err := r.ParseForm(); err != nil {
		return err
	}
	unknown := r.ContentLength > 0 && len(r.PostForm) == 0
	for name := range r.Form {
		unknown = unknown || !slices.Contains(names, name)
	}
	if unknown {
		return fmt.Errorf("%s takes only these form fields: %s", r.URL.Path, strings.Join(names, ", "))
	}
	return nil
}

// play answers a browser with the page, and any other caller with what do says.
func (c shopControl) play(do func(*http.Request) (string, error), fields ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var said string
		err := readForm(w, r, fields)
		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil {
			said, err = do(r)
		}
		switch browser := strings.Contains(r.Header.Get("Accept"), "text/html"); {
		case browser && err != nil:
			c.show(w, r, err)
		case browser:
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case err != nil:
			http.Error(w, "That did not work: "+err.Error(), http.StatusUnprocessableEntity)
		default:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprintln(w, said)
		}
	}
}

func (c shopControl) playOnOrder(do func(context.Context, *order) (string, error)) http.HandlerFunc {
	return c.play(func(r *http.Request) (string, error) {
		o, err := c.find(formValue(r, "order", ""))
		if err != nil {
			return "", err
		}
		return do(r.Context(), o)
	}, "order")
}

// show sends the page, with a problem if there is one. The caller holds the shop's lock.
func (c shopControl) show(w http.ResponseWriter, r *http.Request, problem error) {
	plans, err := call[[]shownPlan](r.Context(), c.api, http.MethodGet, "/plans", nil)
	page := struct {
		Dashboard, Mail, Plan, Email string
		Plans                        []shownPlan
		Orders                       []*order
		Problem                      error
	}{
		Dashboard: c.api.url + "/admin/consumers/" + c.consumerID,
		Mail:      c.mailURL,
		Plan:      formValue(r, "plan", ""),
		Email:     formValue(r, "email", defaultBuyer),
		Plans:     slices.DeleteFunc(plans, func(p shownPlan) bool { return p.Trial }),
		Orders:    slices.Clone(c.orders),
		Problem:   cmp.Or(problem, err),
	}
	slices.Reverse(page.Orders)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if page.Problem != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	_ = shopPage.Execute(w, page)
}
