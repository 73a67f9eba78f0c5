package httpapi

import (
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
	// These bound how many imports and exports a replica runs at once.
	maxImports            = 3
	maxImportsPerConsumer = 1
	maxExports            = 16
	maxExportsPerConsumer = 2
	// importWait is how long an import may wait for a free slot.
	importWait = 30 * time.Second
	// importArrival is how long an import's body may take to arrive, once the import has a slot.
	importArrival = 25 * time.Second
)

var (
	errImportTooLarge = fault.New(fault.RequestTooLarge, "the body is larger than 8 MiB")
	errTooManyImports = fault.New(fault.RateLimited, "too many imports are under way; send them one at a time")
	errTooManyExports = fault.New(fault.RateLimited, "too many exports are under way")
)

// BeginImport waits for a free import slot for the request's consumer, and extends the deadline for
// reading the body. The caller must call end to free the slot.
func (s *Server) BeginImport(r *http.Request) (end func(), err error) {
	x := exchangeOf(r)
	if r.ContentLength > transfer.MaxCall {
		return nil, errImportTooLarge
	}
	_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(importWait + importArrival))
	waiting, cancel := context.WithTimeout(r.Context(), importWait)
	defer cancel()
	end, ok := s.imports.acquire(waiting, x.entry.ConsumerID)
	if !ok {
		return nil, errTooManyImports
	}
	_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(importArrival))
	return end, nil
}

func (s *Server) importLicenses(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	dryRun := params.flag("dry_run")
	update := params.flag("update")
	revive := params.flag("revive")
	if err := params.check(); err != nil {
		return err
	}
	end, err := s.BeginImport(r)
	if err != nil {
		return err
	}
	defer end()
	report, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (none idempotency.Outcome[license.Report], _ error) {
		call, err := readCall(r)
		if err != nil {
			return none, err
		}
		call.Update = update
		call.Revive = revive
		batch, err := call.Batch(dryRun)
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

func readCall(r *http.Request) (transfer.Call, error) {
	raw, err := readAtMost(r.Body, transfer.MaxCall+1)
	if len(raw) > transfer.MaxCall {
		return transfer.Call{}, errImportTooLarge
	}
	if err != nil {
		return transfer.Call{}, err
	}
	return wire.Decode[transfer.Call](raw, wire.Strict)
}

func (s *Server) exportLicenses(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	formatName := params.text("format")
	if err := params.check(); err != nil {
		return err
	}
	format, err := transfer.ParseFormat(formatName)
	if err != nil {
		return err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	return s.Export(w, r, licenses, format)
}

// Export answers with a file of all licenses. A large export takes long, so the request's deadline
// does not apply. The export stops early if the client stops reading.
func (s *Server) Export(w http.ResponseWriter, r *http.Request, licenses license.Service, format transfer.Format) error {
	release, ok := s.exports.acquire(r.Context(), exchangeOf(r).entry.ConsumerID)
	if !ok {
		return errTooManyExports
	}
	defer release()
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
