package httpapi

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/web/transfer"
	"keyward/internal/web/wire"
)

const (
	// A replica works on this many imports and exports at once. Imports wait their turn, for importWait.
	maxImports, maxImportsPerConsumer = 3, 1
	maxExports, maxExportsPerConsumer = 16, 2
	importWait                        = 30 * time.Second
	// importArrival is how long an import's body may take to arrive, once it has its turn.
	importArrival = 25 * time.Second
)

var (
	errImportTooLarge = fault.New(fault.RequestTooLarge, "the body is larger than 8 MiB")
	errTooManyImports = fault.New(fault.RateLimited, "too many imports are under way; send them one at a time")
	errTooManyExports = fault.New(fault.RateLimited, "too many exports are under way")
)

// BeginImport waits for the turn of a request's consumer, and gives its body time to arrive.
func (s *Server) BeginImport(r *http.Request) (end func(), err error) {
	x := exchangeOf(r)
	if r.ContentLength > transfer.MaxCall {
		return nil, errImportTooLarge
	}
	_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(importWait + importArrival))
	waiting, cancel := context.WithTimeout(r.Context(), importWait)
	defer cancel()
	end, ok := s.imports.enter(waiting, x.entry.ConsumerID)
	if !ok {
		return nil, errTooManyImports
	}
	_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(importArrival))
	return end, nil
}

func (s *Server) importLicenses(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	dryRun := params.flag("dry_run")
	if err := params.check(); err != nil {
		return err
	}
	end, err := s.BeginImport(r)
	if err != nil {
		return err
	}
	defer end()
	report, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (none idempotency.Outcome[license.Report], _ error) {
		batch, err := readBatch(r, dryRun)
		if err != nil {
			return none, err
		}
		return licenses.Import(r.Context(), req, batch)
	})
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, report)
}

func readBatch(r *http.Request, dryRun bool) (license.Batch, error) {
	raw, err := readAtMost(r.Body, transfer.MaxCall+1)
	if len(raw) > transfer.MaxCall {
		err = errImportTooLarge
	}
	if err != nil {
		return license.Batch{}, err
	}
	call, err := wire.Decode[transfer.Call](raw, wire.Strict)
	if err != nil {
		return license.Batch{}, err
	}
	return call.Batch(dryRun)
}

func (s *Server) exportLicenses(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	format, err := transfer.ParseFormat(params.text("format"))
	if err = cmp.Or(params.check(), err); err != nil {
		return err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	return s.Export(w, r, licenses, format)
}

// Export answers with a file. It has no deadline: it ends when its client stops reading.
func (s *Server) Export(w http.ResponseWriter, r *http.Request, licenses license.Service, format transfer.Format) error {
	leave, ok := s.exports.enter(r.Context(), exchangeOf(r).entry.ConsumerID)
	if !ok {
		return errTooManyExports
	}
	defer leave()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Disposition", `attachment; filename="licenses.`+string(format)+`"`)
	err := s.stream(w, r, format.ContentType(), func(body io.Writer) error {
		return transfer.Export(context.WithoutCancel(r.Context()), body, licenses, format)
	})
	if err != nil {
		w.Header().Del("Content-Disposition")
	}
	return err
}
