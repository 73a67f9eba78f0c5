package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
)

// hook is a webhook, and how it is doing.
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
	if h.Waiting == 0 || h.Stopped {
		return ""
	}
	n, next := count(int64(h.Waiting)), *h.NextTry
	if h.Waiting == webhook.MaxCounted {
		return "Deliveries waiting: " + n + " or more."
	}
	if h.PausedUntil != nil && h.PausedUntil.After(next) {
		next = *h.PausedUntil
	}
	return fmt.Sprintf("Deliveries waiting: %s. Next try: %s.", n, when(next))
}

func (d dashboard) examine(v *visit, w webhook.Webhook) (h hook, err error) {
	h.Webhook, h.Stopped = w, !w.Active || !v.consumer.Active
	h.Health, err = d.Webhooks.Health(v.Context(), v.consumer.ID, w.ID)
	var last string
	if h.Last != nil {
		last = fmt.Sprintf("Last attempt, at %s: %s", when(h.Last.CreatedAt), cmp.Or(h.Last.Error, "delivered")+".")
	}
	switch {
	case !w.Active:
		h.Tone, h.State, h.Why = bad, "switched off", "It is sent nothing until it is switched on. "+last
	case !v.consumer.Active:
		h.Tone, h.State, h.Why = bad, "stopped", "It is sent nothing while its consumer is locked out. "+last
	case w.PausedUntil != nil:
		h.Tone, h.State, h.Why = warn, "paused", "The endpoint asked for a pause until "+when(*w.PausedUntil)+". "+last
	case h.Last == nil:
		h.State, h.Why = "untried", "Nothing has been sent yet."
	case h.Last.Error != "":
		h.Tone, h.State, h.Why = bad, "failing", last
	case h.Retrying > 0:
		h.Tone, h.State, h.Why = warn, "retrying", last+" Earlier ones failed."
	default:
		h.Tone, h.State, h.Why = good, "delivering", last
	}
	return h, err
}

type webhooksPage struct {
	listing[hook]
	// Types are those of all events.
	Types []string
}

func (d dashboard) listWebhooks(v *visit) (err error) {
	var p webhooksPage
	p.listing, err = byOffset(v, "from", func(offset, limit int) ([]hook, int, error) {
		webhooks, total, err := d.Webhooks.List(v.Context(), v.consumer.ID, offset, limit)
		hooks := make([]hook, len(webhooks))
		for i := 0; i < len(hooks) && err == nil; i++ {
			hooks[i], err = d.examine(v, webhooks[i])
		}
		return hooks, total, err
	})
	if err != nil {
		return err
	}
	for _, t := range event.Types() {
		p.Types = append(p.Types, string(t))
	}
	return render(v, "webhooks", "Webhooks", p)
}

func (d dashboard) addWebhook(v *visit) (outcome, error) {
	in := webhook.Input{URL: v.posted("url"), Events: strings.Fields(v.posted("events")), Headers: map[string]string{}}
	for line := range strings.Lines(v.posted("headers")) {
		name, value, ok := strings.Cut(line, ":")
		if _, twice := in.Headers[name]; ok && !twice {
			in.Headers[name] = value
		} else if strings.TrimSpace(line) != "" {
			return outcome{}, fault.Invalid("headers", "must each be on one line, once, as Name: value")
		}
	}
	w, secret, err := d.Webhooks.Create(v.Context(), v.consumer.ID, in)
	return done(v.base()+"/webhooks", "Added the webhook for %.200s. Copy its signing secret now: it is not shown again.", w.URL).showing(secret), err
}

func (d dashboard) enableWebhook(v *visit) (outcome, error) {
	w, err := d.Webhooks.Switch(v.Context(), v.consumer.ID, v.param("webhook"), true)
	return done(v.base()+"/webhooks", "The webhook for %.200s is on. Events from a time when it was off are not sent.", w.URL), err
}

func (d dashboard) disableWebhook(v *visit) (outcome, error) {
	w, err := d.Webhooks.Get(v.Context(), v.consumer.ID, v.param("webhook"))
	if err == nil && !v.confirmed() {
		err = question{"Switch off this webhook?", w.URL + " gets no events while it is off, not even later. Retries that come due meanwhile are dropped.", "Switch off"}
	}
	if err == nil {
		_, err = d.Webhooks.Switch(v.Context(), v.consumer.ID, w.ID, false)
	}
	return done(v.base()+"/webhooks", "The webhook for %.200s is off.", w.URL), err
}

func (d dashboard) deleteWebhook(v *visit) (outcome, error) {
	w, err := d.Webhooks.Get(v.Context(), v.consumer.ID, v.param("webhook"))
	if err == nil && !v.confirmed() {
		err = question{"Delete this webhook?", w.URL + " gets no more events. Its secret, its attempts and the deliveries that still wait go with it.", "Delete"}
	}
	if err == nil {
		err = d.Webhooks.Delete(v.Context(), v.consumer.ID, w.ID)
	}
	return done(v.base()+"/webhooks", "Deleted the webhook for %.200s.", w.URL), err
}
