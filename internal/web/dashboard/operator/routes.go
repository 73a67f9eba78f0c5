package operator

import (
	"github.com/go-chi/chi/v5"

	"keyward/internal/web/dashboard/ui"
)

// Routes adds the operator's pages to the router of /admin.
func (d Dashboard) Routes(r chi.Router) {
	d.consumerRoutes(r)

	r.With(autoRefresh).Get("/", d.Show(ui.Anyone, d.overview))
	r.Post("/breakers/{provider}/hold", d.Act(ui.Admin, d.holdBreaker, d.overview))
	r.Post("/breakers/{provider}/reset", d.Act(ui.Admin, d.resetBreaker, d.overview))

	search := d.RedirectSearch(func(v *ui.Visit) string { return v.URL.EscapedPath() }, logFilters...)
	r.Get("/requests", d.Show(ui.Admin, d.listRequests))
	r.Post("/requests", d.Show(ui.Admin, search))
	r.Get("/events", d.Show(ui.Admin, d.listEvents))
	r.Post("/events", d.Show(ui.Admin, search))
	r.Get("/operations", d.Show(ui.Admin, d.listOperations))
	r.Post("/operations", d.Show(ui.Admin, search))
	r.Post("/operations/{operation}/settle", d.Act(ui.Admin, d.settle, d.listOperations))

	r.Get(ui.ConsumerRoute+"/events", d.Show(ui.Reader, d.listEvents))
	r.Post(ui.ConsumerRoute+"/events", d.Show(ui.Reader, search))
	r.Get(ui.ConsumerRoute+"/operations", d.Show(ui.Reader, d.listOperations))
	r.Post(ui.ConsumerRoute+"/operations", d.Show(ui.Reader, search))
	r.Post(ui.ConsumerRoute+"/operations/{operation}/cancel", d.Act(ui.Writer, d.cancelOperation, ui.IfReader(d.listOperations)))

	// Visit.WebhookManager checks the abilities for these routes.
	r.Get(ui.ConsumerRoute+"/webhooks", d.Show(ui.Anyone, showWebhooks(d.listWebhooks)))
	r.Post(ui.ConsumerRoute+"/webhooks", d.Act(ui.Anyone, onWebhooks(d.addWebhook), showWebhooks(d.listWebhooks)))
	r.Get(ui.ConsumerRoute+"/webhooks/{webhook}", d.Show(ui.Anyone, showWebhooks(d.listAttempts)))
	r.Post(ui.ConsumerRoute+"/webhooks/{webhook}/enable", d.Act(ui.Anyone, onWebhooks(d.enableWebhook), showWebhooks(d.listWebhooks)))
	r.Post(ui.ConsumerRoute+"/webhooks/{webhook}/disable", d.Act(ui.Anyone, onWebhooks(d.disableWebhook), showWebhooks(d.listWebhooks)))
	r.Post(ui.ConsumerRoute+"/webhooks/{webhook}/delete", d.Act(ui.Anyone, onWebhooks(d.deleteWebhook), showWebhooks(d.listWebhooks)))
	r.Post(ui.ConsumerRoute+"/webhooks/{webhook}/resend", d.Act(ui.Anyone, onWebhooks(d.resend), showWebhooks(d.listAttempts)))
}

func (d Dashboard) consumerRoutes(r chi.Router) {
	r.Get("/consumers", d.Show(ui.Admin, d.listConsumers))
	r.Post("/consumers", d.Act(ui.Admin, d.createConsumer, d.listConsumers))
	r.Get("/consumers/search", d.Show(ui.Admin, d.listConsumers))
	r.Post("/consumers/search", d.Show(ui.Admin, d.RedirectSearch(func(*ui.Visit) string { return "/admin/consumers" })))
	r.Get(ui.ConsumerRoute, d.Show(ui.Admin, d.showConsumer))
	for suffix, do := range map[string]ui.Action{
		"": d.updateConsumer, "/lock-out": d.setActive(false), "/let-in": d.setActive(true), "/delete": d.deleteConsumer,
		"/tokens": d.createToken, "/tokens/{token}/revoke": d.revokeToken,
	} {
		r.Post(ui.ConsumerRoute+suffix, d.Act(ui.Admin, do, d.showConsumer))
	}
	r.Get(ui.ConsumerRoute+"/signing-keys", d.Show(ui.Reader, d.listSigningKeys))
	r.Post(ui.ConsumerRoute+"/signing-keys/{kid}/promote", d.Act(ui.Admin, d.rotateSigningKey, d.listSigningKeys))
	r.Post(ui.ConsumerRoute+"/signing-keys/{kid}/withdraw", d.Act(ui.Admin, d.withdrawSigningKey, d.listSigningKeys))
	r.Get(ui.ConsumerRoute+"/provider", d.Show(ui.Admin, d.showAccount))
	for suffix, do := range map[string]ui.Action{
		"": d.tuneAccount, "/check": d.checkAccount, "/hold": d.holdAccount(true), "/reset": d.holdAccount(false),
	} {
		r.Post(ui.ConsumerRoute+"/provider"+suffix, d.Act(ui.Admin, do, d.showAccount))
	}
}
