package operator

import (
	"cmp"
	"fmt"
	"strings"

	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/web/dashboard/ui"
)

func showWebhooks(show func(*ui.Visit, webhook.Manager) error) ui.Page {
	return func(v *ui.Visit) error {
		m, err := v.WebhookManager()
		if err != nil {
			return err
		}
		return show(v, m)
	}
}

func onWebhooks(do func(*ui.Visit, webhook.Manager) (ui.Outcome, error)) ui.Action {
	return func(v *ui.Visit) (ui.Outcome, error) {
		m, err := v.WebhookManager()
		if err != nil {
			return ui.Outcome{}, err
		}
		return do(v, m)
	}
}

// hook is a webhook together with the state of its deliveries.
type hook struct {
	webhook.Webhook
	webhook.Health
	Tone tone
	// State is a word for its badge, and Why the reason.
	State, Why string
	// Stopped is set if nothing can be sent to it.
	Stopped bool
}

// Backlog says how many deliveries wait, and until when.
func (h hook) Backlog() string {
	if h.Waiting == 0 || !h.Active {
		return ""
	}
	n := ui.Count(int64(h.Waiting))
	next := *h.NextTry
	if h.Waiting == webhook.MaxCounted {
		return "Deliveries waiting: " + n + " or more."
	}
	if h.Stopped {
		return "Deliveries waiting: " + n + "."
	}
	if h.PausedUntil != nil && h.PausedUntil.After(next) {
		next = *h.PausedUntil
	}
	return fmt.Sprintf("Deliveries waiting: %s. Next try: %s.", n, ui.Timestamp(next))
}

func (d Dashboard) webhookStatus(v *ui.Visit, m webhook.Manager, w webhook.Webhook) (h hook, err error) {
	h.Webhook = w
	h.Health, err = d.Webhooks.Health(v.Context(), m, w.ID)
	h.Stopped = !w.Active || !v.Consumer.Active || h.Barred
	var last string
	if h.Last != nil {
		last = fmt.Sprintf("Last attempt, at %s: %s", ui.Timestamp(h.Last.CreatedAt), cmp.Or(h.Last.Error, "delivered")+".")
	}
	switch {
	case !w.Active:
		h.Tone = bad
		h.State = "switched off"
		h.Why = "It is sent nothing until it is switched on. " + last
	case !v.Consumer.Active:
		h.Tone = bad
		h.State = "held"
		h.Why = "Its deliveries wait, for up to 30 days, while its consumer is locked out. " + last
	case h.Barred:
		h.Tone = bad
		h.State = "held"
		h.Why = "Its deliveries wait, for up to 30 days, while its consumer lacks licenses:read. " + last
	case w.PausedUntil != nil:
		h.Tone = warn
		h.State = "paused"
		h.Why = "The endpoint asked for a pause until " + ui.Timestamp(*w.PausedUntil) + ". " + last
	case h.Last == nil:
		h.State = "untried"
		h.Why = "Nothing has been sent yet."
	case h.Last.Error != "":
		h.Tone = bad
		h.State = "failing"
		h.Why = last
	case h.Retrying > 0:
		h.Tone = warn
		h.State = "retrying"
		h.Why = last + " Earlier ones failed."
	default:
		h.Tone = good
		h.State = "delivering"
		h.Why = last
	}
	return h, err
}

type webhooksPage struct {
	ui.Listing[hook]
	// Types lists every event type.
	Types []string
}

func (d Dashboard) listWebhooks(v *ui.Visit, m webhook.Manager) (err error) {
	var p webhooksPage
	p.Listing, err = ui.ByOffset(v, "from", func(offset, limit int) ([]hook, int, error) {
		webhooks, total, err := d.Webhooks.List(v.Context(), m, offset, limit)
		hooks := make([]hook, len(webhooks))
		for i := 0; i < len(hooks) && err == nil; i++ {
			hooks[i], err = d.webhookStatus(v, m, webhooks[i])
		}
		return hooks, total, err
	})
	if err != nil {
		return err
	}
	for _, t := range event.Types() {
		p.Types = append(p.Types, string(t))
	}
	return ui.Render(v, templates, "webhooks", "Webhooks", p)
}

func (d Dashboard) addWebhook(v *ui.Visit, m webhook.Manager) (ui.Outcome, error) {
	in := webhook.Input{URL: v.Posted("url"), Events: strings.Fields(v.Posted("events")), Headers: map[string]string{}}
	for line := range strings.Lines(v.Posted("headers")) {
		name, value, ok := strings.Cut(line, ":")
		if _, twice := in.Headers[name]; ok && !twice {
			in.Headers[name] = value
		} else if strings.TrimSpace(line) != "" {
			return ui.Outcome{}, fault.Invalid("headers", "must each be on one line, once, as Name: value")
		}
	}
	w, secret, err := d.Webhooks.Create(v.Context(), m, in)
	return ui.Done(v.Base()+"/webhooks", "Added the webhook for %.200s. Copy its signing secret now: it is not shown again.", w.URL).WithSecret(secret), err
}

func (d Dashboard) enableWebhook(v *ui.Visit, m webhook.Manager) (ui.Outcome, error) {
	w, err := d.Webhooks.Switch(v.Context(), m, v.Param("webhook"), true)
	return ui.Done(v.Base()+"/webhooks", "The webhook for %.200s is on. Events from a time when it was off are not sent.", w.URL), err
}

func (d Dashboard) disableWebhook(v *ui.Visit, m webhook.Manager) (ui.Outcome, error) {
	w, err := d.Webhooks.Get(v.Context(), m, v.Param("webhook"))
	if err == nil && !v.Confirmed() {
		err = ui.Confirmation{
			Title:  "Switch off this webhook?",
			Detail: w.URL + " gets no events while it is off, not even later. Retries that come due meanwhile are dropped.",
			Button: "Switch off",
		}
	}
	if err == nil {
		_, err = d.Webhooks.Switch(v.Context(), m, w.ID, false)
	}
	return ui.Done(v.Base()+"/webhooks", "The webhook for %.200s is off.", w.URL), err
}

func (d Dashboard) deleteWebhook(v *ui.Visit, m webhook.Manager) (ui.Outcome, error) {
	w, err := d.Webhooks.Get(v.Context(), m, v.Param("webhook"))
	if err == nil && !v.Confirmed() {
		err = ui.Confirmation{
			Title:  "Delete this webhook?",
			Detail: w.URL + " gets no more events. Its secret, its attempts and the deliveries that still wait go with it.",
			Button: "Delete",
		}
	}
	if err == nil {
		err = d.Webhooks.Delete(v.Context(), m, w.ID)
	}
	return ui.Done(v.Base()+"/webhooks", "Deleted the webhook for %.200s.", w.URL), err
}
