package dashboard

import (
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/field"
)

// consumerForm fills the fields that making and changing a consumer share.
type consumerForm struct {
	consumer.Consumer
	Providers []string
}

func (d dashboard) formFor(c consumer.Consumer) consumerForm {
	return consumerForm{c, append([]string{consumer.Local}, d.Providers...)}
}

func readConsumer(r *http.Request, provider string) (consumer.Input, error) {
	limit, err := number(r, "rate_limit_per_minute")
	in := consumer.Input{Name: field.Some(posted(r, "name")), Abilities: field.Some(r.PostForm["abilities"]), RateLimit: field.Some(limit)}
	// The stored token is never shown, so an empty field keeps it.
	if p := (consumer.ProviderInput{Name: posted(r, "provider"), Token: posted(r, "provider_token")}); p.Token != "" || p.Name != provider {
		in.Provider = field.Some(p)
	}
	return in, err
}

func (d dashboard) listConsumers(w http.ResponseWriter, r *http.Request) error {
	all, err := byOffset(r, "from", func(offset, limit int) ([]consumer.Consumer, int, error) {
		return d.Consumers.List(r.Context(), offset, limit)
	})
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "consumers", "Consumers", struct {
		listing[consumer.Consumer]
		Form consumerForm
	}{all, d.formFor(consumer.Defaults())})
}

func (d dashboard) createConsumer(w http.ResponseWriter, r *http.Request) error {
	in, err := readConsumer(r, consumer.Local)
	if err != nil {
		return err
	}
	c, token, err := d.Consumers.Create(r.Context(), in)
	if err != nil {
		return err
	}
	return showSecret(w, r, c.ID, token)
}

func showSecret(w http.ResponseWriter, r *http.Request, consumerID string, token consumer.Issued) error {
	return render(w, r, http.StatusCreated, "secret", "New token", struct{ ConsumerID, Secret string }{consumerID, token.Secret})
}

func (d dashboard) showConsumer(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	c, err := d.Consumers.Get(ctx, chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	tokens, err := byOffset(r, "tokens", func(offset, limit int) ([]consumer.Token, int, error) {
		return d.Consumers.Tokens(ctx, c.ID, offset, limit)
	})
	if err != nil {
		return err
	}
	webhooks, err := byOffset(r, "webhooks", func(offset, limit int) ([]webhook.Webhook, int, error) {
		return d.Webhooks.List(ctx, c.ID, offset, limit)
	})
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "consumer", c.Name, struct {
		Form     consumerForm
		Tokens   listing[consumer.Token]
		Webhooks listing[webhook.Webhook]
	}{d.formFor(c), tokens, webhooks})
}

func (d dashboard) updateConsumer(w http.ResponseWriter, r *http.Request) error {
	c, err := d.Consumers.Get(r.Context(), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	in, err := readConsumer(r, c.Account.Provider)
	if err != nil {
		return err
	}
	// The form posts every field, so an old one would undo, say, a lock-out.
	in.IfMatch = field.Precondition{posted(r, "revision")}
	in.Active = field.Some(posted(r, "active") != "")
	// Sending abilities also strips them from tokens, which a rename must not do.
	in.Abilities.Set = !slices.Equal(c.Abilities.Names(), in.Abilities.Value)
	_, err = d.Consumers.Update(r.Context(), c.ID, in)
	return done(w, r, "/consumers/"+c.ID, err)
}

func (d dashboard) deleteConsumer(w http.ResponseWriter, r *http.Request) error {
	return done(w, r, "/consumers", d.Consumers.Delete(r.Context(), chi.URLParam(r, "id")))
}

func (d dashboard) createToken(w http.ResponseWriter, r *http.Request) error {
	in := consumer.TokenInput{Name: field.Some(posted(r, "name")), Abilities: field.Some(r.PostForm["abilities"])}
	if day := posted(r, "expires_at"); day != "" {
		at, err := time.Parse(time.DateOnly, day)
		if err != nil {
			return fault.Invalid("expires_at", "must be a date, such as 2030-01-31")
		}
		in.ExpiresAt = &at
	}
	token, err := d.Consumers.Issue(r.Context(), chi.URLParam(r, "id"), in)
	if err != nil {
		return err
	}
	return showSecret(w, r, chi.URLParam(r, "id"), token)
}

func (d dashboard) revokeToken(w http.ResponseWriter, r *http.Request) error {
	id := chi.URLParam(r, "id")
	return done(w, r, "/consumers/"+id, d.Consumers.Revoke(r.Context(), id, chi.URLParam(r, "token_id")))
}
