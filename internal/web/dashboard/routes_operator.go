package dashboard

import "github.com/go-chi/chi/v5"

func (d dashboard) operatorRoutes(r chi.Router) {
	r.With(reloading).Get("/", d.show(anyone, d.overview))
	r.Post("/breakers/{provider}/hold", d.act(admin, d.holdBreaker, d.overview))
	r.Post("/breakers/{provider}/reset", d.act(admin, d.resetBreaker, d.overview))
	r.Get("/operations", d.show(admin, d.listOperations))
	r.Post("/operations/{operation}/settle", d.act(admin, d.settle, d.listOperations))
	r.Get("/requests", d.show(admin, d.listRequests))
	r.Get("/events", d.show(admin, d.listEvents))
	r.Get(inside+"/webhooks/{webhook}", d.show(admin, d.listAttempts))
	r.Post(inside+"/webhooks/{webhook}/resend", d.act(admin, d.resend, d.listAttempts))
}
