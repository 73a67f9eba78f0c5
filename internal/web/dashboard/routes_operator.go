package dashboard

import "github.com/go-chi/chi/v5"

func (d dashboard) operatorRoutes(r chi.Router) {
	r.With(reloading).Get("/", d.show(anyone, d.overview))
	r.Post("/breakers/{provider}/hold", d.act(admin, d.holdBreaker, d.overview))
	r.Post("/breakers/{provider}/reset", d.act(admin, d.resetBreaker, d.overview))

	search := d.searchIn(func(v *visit) string { return v.URL.EscapedPath() }, maxSought, logFilters...)
	r.Get("/requests", d.show(admin, d.listRequests))
	r.Post("/requests", d.show(admin, search))
	r.Get("/events", d.show(admin, d.listEvents))
	r.Post("/events", d.show(admin, search))
	r.Get("/operations", d.show(admin, d.listOperations))
	r.Post("/operations", d.show(admin, search))
	r.Post("/operations/{operation}/settle", d.act(admin, d.settle, d.listOperations))

	r.Get(inside+"/events", d.show(read, d.listEvents))
	r.Post(inside+"/events", d.show(read, search))
	r.Get(inside+"/operations", d.show(read, d.listOperations))
	r.Post(inside+"/operations", d.show(read, search))
	r.Post(inside+"/operations/{operation}/cancel", d.act(write, d.cancelOperation, ifReader(d.listOperations)))

	r.Get(inside+"/webhooks", d.show(admin, d.listWebhooks))
	r.Post(inside+"/webhooks", d.act(admin, d.addWebhook, d.listWebhooks))
	r.Get(inside+"/webhooks/{webhook}", d.show(admin, d.listAttempts))
	r.Post(inside+"/webhooks/{webhook}/enable", d.act(admin, d.enableWebhook, d.listWebhooks))
	r.Post(inside+"/webhooks/{webhook}/disable", d.act(admin, d.disableWebhook, d.listWebhooks))
	r.Post(inside+"/webhooks/{webhook}/delete", d.act(admin, d.deleteWebhook, d.listWebhooks))
	r.Post(inside+"/webhooks/{webhook}/resend", d.act(admin, d.resend, d.listAttempts))
}
