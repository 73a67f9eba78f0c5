package seller

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
	"keyward/internal/web/transfer"
)

// maxFailures is how many failed rows a preview names.
const maxFailures = 200

var errNoFile = fault.Invalid("file", "must be a file of at most 8 MiB that is not empty; the command keyward import takes any size")

func showFiles(v *ui.Visit) error {
	return ui.Render(v, templates, "files", "Import and export", struct{}{})
}

func (d Dashboard) export(v *ui.Visit) error {
	format, err := transfer.ParseFormat(v.Filter("format"))
	if err != nil {
		return err
	}
	return d.Host.Export(v.Writer, v.Request, v.Licenses, format)
}

// upload stores the file in Postgres, so that any replica can preview it with other options and import it.
func (d Dashboard) upload(v *ui.Visit) error {
	id, err := d.storeUpload(v)
	if err != nil {
		d.ShowError(v, err)
		return showFiles(v)
	}
	return v.Redirect(v.Base() + "/files/" + id)
}

func (d Dashboard) storeUpload(v *ui.Visit) (id string, _ error) {
	if v.ContentLength > transfer.MaxCall {
		return "", errNoFile
	}
	end, err := d.Host.BeginImport(v.Request)
	if err != nil {
		return "", err
	}
	defer end()
	parts, err := v.MultipartReader()
	if err != nil {
		return "", ui.ErrUnreadable
	}
	part, err := parts.NextPart()
	if err != nil {
		return "", errNoFile
	}
	content, err := io.ReadAll(io.LimitReader(part, transfer.MaxCall+1))
	if err != nil || len(content) == 0 || len(content) > transfer.MaxCall {
		return "", errNoFile
	}
	return d.Sessions.Keep(v.Context(), v.Consumer.ID, content)
}

// importRun is the result of an import, or of its preview.
type importRun struct {
	// File is nil if it cannot be imported with these options.
	File     *transfer.File
	Totals   transfer.Totals
	Failures []failedRow
}

type failedRow struct {
	Line  int
	Cause string
}

// importOptions are the fields of the import form. The messages of package transfer name
// command-line flags, so flagsAsFields replaces each flag with its field's label.
var (
	importOptions = []string{"plan", "date_order", "zone", "map"}
	flagsAsFields = strings.NewReplacer("--date-order", "the option Date order", "--zone", "the option Time zone", "--map", "the option Columns", "--plan", "the option Plan")
)

func (d Dashboard) runImport(v *ui.Visit, option func(name string) string, dryRun bool) (run importRun, _ error) {
	end, err := d.Host.BeginImport(v.Request)
	if err != nil {
		return run, err
	}
	defer end()
	// The body has been read. Clear its read deadline, which would otherwise end a long import.
	_ = http.NewResponseController(v.Writer).SetReadDeadline(time.Time{})
	content, err := d.Sessions.Upload(v.Context(), v.Consumer.ID, v.Param("upload"))
	if err != nil {
		return run, err
	}
	run.File, err = transfer.Open(v.Context(), bytes.NewReader(content), transfer.Options{
		Plan: option("plan"), DateOrder: option("date_order"), Zone: option("zone"),
		Map: strings.FieldsFunc(option("map"), func(r rune) bool { return r == '\n' || r == '\r' }),
	})
	if err != nil {
		return run, fault.New(fault.ValidationFailed, "%s", flagsAsFields.Replace(err.Error()))
	}
	run.Totals, err = transfer.Import{
		DryRun:   dryRun,
		Progress: func(int) {},
		Failed: func(line int, cause string) {
			if len(run.Failures) < maxFailures {
				run.Failures = append(run.Failures, failedRow{Line: line, Cause: flagsAsFields.Replace(cause)})
			}
		},
		Send: func(ctx context.Context, call transfer.Call) (license.Report, error) {
			batch, err := call.Batch(dryRun)
			if err != nil {
				return license.Report{}, err
			}
			imported, err := v.Licenses.Import(ctx, v.WriteRequest(), batch)
			return imported.Result, err
		},
	}.Run(v.Context(), run.File)
	return run, err
}

func (d Dashboard) preview(v *ui.Visit) error {
	run, err := d.runImport(v, v.Filter, true)
	if err != nil {
		run.File = nil
		if d.ShowFilterError(v, err) != nil {
			return err
		}
	}
	plans, err := planCodes(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "preview", "Preview of the import", struct {
		importRun
		Action                 string
		Plans, Options, Fields []string
	}{
		importRun: run,
		Action:    v.URL.Path,
		Plans:     plans,
		Options:   importOptions,
		Fields:    transfer.Fields(),
	})
}

func (d Dashboard) importUpload(v *ui.Visit) (ui.Outcome, error) {
	run, err := d.runImport(v, v.Posted, false)
	l := run.Totals.Licenses
	next := v.Base() + "/files"
	if err != nil && l.Created > 0 {
		f := *fault.From(err)
		f.Detail = "the import stopped after " + ui.Plural(l.Created, "license") + ", and is safe to run again: " + f.Detail
		err = &f
	}
	if run.Totals.Failed() > 0 { // Go back to the preview, which names the rows that failed.
		options := url.Values{}
		for _, name := range importOptions {
			options.Set(name, v.Posted(name))
		}
		next = v.URL.Path + "?" + options.Encode()
	}
	return ui.Done(next, "%s created, %s already there, %s failed.",
		ui.Plural(l.Created, "license"), ui.Count(int64(l.Existing)), ui.Plural(run.Totals.Failed(), "row")), err
}
