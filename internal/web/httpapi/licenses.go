package httpapi

import (
	"net/http"
	"strings"

	"keyward/internal/consumer/auth"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
	"keyward/internal/web/wire"
)

func (s *Server) listLicenses(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	q := license.Query{
		Domain:           params.text("domain"),
		ProductionDomain: params.text("production_domain"),
		Status:           license.Status(strings.ToLower(params.text("status"))),
		Reference:        params.text("reference"),
		HasReference:     params.optionalFlag("has_reference"),
		Search:           params.text("q"),
		Plan:             params.text("plan"),
		Email:            params.text("email"),
		ExpiresBefore:    params.time("expires_before"),
		ExpiresAfter:     params.time("expires_after"),
		After:            params.cursor(),
		Limit:            params.perPage(),
		MaxBytes:         partBytes,
		Fresh:            wantsFresh(r),
	}
	if err := params.check(); err != nil {
		return err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	page, err := licenses.List(r.Context(), q)
	if err != nil {
		return err
	}
	reportSource(w, r, page.Source, q.Fresh)
	return s.sendPage(w, r, licenses, q, page)
}

func (s *Server) getLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	fresh := wantsFresh(r)
	l, source, err := licenses.Get(r.Context(), param(r, "license"), fresh)
	reportSource(w, r, source, fresh)
	if err != nil {
		return err
	}
	tagVersion(w, l.Version())
	show := licenseView(licenses.Features())
	return sendJSON(w, http.StatusOK, wire.Envelope[wire.License, freshnessJSON]{Data: show(l), Meta: newFreshnessJSON(source)})
}

func wantsFresh(r *http.Request) bool {
	return strings.Contains(strings.ToLower(r.Header.Get("Cache-Control")), "no-cache")
}

// reportSource sets the Cache-Status header of RFC 9211, and notes the cache's outcome for the request
// log.
func reportSource(w http.ResponseWriter, r *http.Request, source license.Source, fresh bool) {
	outcome := requestlog.CacheMiss
	status := "keyward; fwd=miss; stored"
	switch {
	case !source.Cached():
		return
	case source.Stale:
		outcome = requestlog.CacheStale
		status = "keyward; hit; detail=stale"
	case source.Hit:
		outcome = requestlog.CacheHit
		status = "keyward; hit"
	case fresh:
		status = "keyward; fwd=request; stored"
	}
	exchangeOf(r).entry.Cache = outcome
	w.Header().Set("Cache-Status", status)
}
