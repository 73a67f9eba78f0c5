package seller

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
	"keyward/internal/web/transfer"
)

// maxRowsNamed is how many rows each list of a preview names.
const maxRowsNamed = 200

// importRun is the result of an import, or of its preview.
type importRun struct {
	// File is nil if it cannot be imported with these options.
	File *transfer.File
	// Questions is set if the file waits for the user's answers.
	Questions       *transfer.Questions
	Totals          transfer.Totals
	Failures, Notes namedRows
}

// namedRows holds the first rows of a kind, and counts them all.
type namedRows struct {
	First []namedRow
	Count int
}

type namedRow struct {
	Line int
	Text string
}

func (n *namedRows) add(line int, text string) {
	n.Count++
	if len(n.First) < maxRowsNamed {
		n.First = append(n.First, namedRow{Line: line, Text: flagsAsFields.Replace(text)})
	}
}

// The messages of package transfer name command-line flags, so flagsAsFields replaces each flag with its
// field's label.
var flagsAsFields = strings.NewReplacer(
	"--date-order", "the option Date order", "--zone", "the option Time zone", "--map", "the option Columns", "--plan", "the option Plan",
	"--product", "the option Products", "--from", "the option Exported from", "--update", "the option Update", "--revive", "the option Revive",
)

// importOptions returns the fields of the import form. The answer to a question has the name of the text
// area to which it adds a line, so the values of a name are joined.
func importOptions(form url.Values) url.Values {
	options := url.Values{}
	for _, name := range []string{"plan", "from", "date_order", "zone", "map", "product", "update", "revive"} {
		if lines := nonEmptyLines(strings.Join(form[name], "\n")); len(lines) > 0 {
			options.Set(name, strings.Join(lines, "\n"))
		}
	}
	return options
}

func nonEmptyLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = field.Trim(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (d Dashboard) runImport(v *ui.Visit, options url.Values, dryRun bool) (run importRun, _ error) {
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
		Plan:      options.Get("plan"),
		From:      options.Get("from"),
		DateOrder: options.Get("date_order"),
		Zone:      options.Get("zone"),
		Map:       nonEmptyLines(options.Get("map")),
		Products:  nonEmptyLines(options.Get("product")),
		// All consumers share this server's memory, so a workbook may not unpack to more than an upload.
		MaxUnpacked: transfer.MaxCall,
	})
	if errors.As(err, &run.Questions) {
		return run, nil
	}
	if err != nil {
		return run, fault.New(fault.ValidationFailed, "%s", flagsAsFields.Replace(err.Error()))
	}
	totals, err := transfer.Import{
		DryRun:   dryRun,
		Update:   options.Has("update"),
		Revive:   options.Has("revive"),
		Progress: func(int) {},
		Failed:   run.Failures.add,
		Noted:    run.Notes.add,
		Send: func(ctx context.Context, call transfer.Call) (license.Report, error) {
			batch, err := call.Batch(dryRun)
			if err != nil {
				return license.Report{}, err
			}
			imported, err := v.Licenses.Import(ctx, v.WriteRequest(), batch)
			return imported.Result, err
		},
	}.Run(v.Context(), run.File)
	run.Totals = totals
	return run, err
}

func (d Dashboard) preview(v *ui.Visit) error {
	options := importOptions(v.URL.Query())
	// The form is filled from the query, which must therefore have the joined values.
	query := v.URL.Query()
	maps.Copy(query, options)
	v.URL.RawQuery = query.Encode()

	run, err := d.runImport(v, options, true)
	if err != nil {
		run.File = nil
		if d.ShowFilterError(v, err) != nil {
			return err
		}
	}
	plans, err := readPlanMenu(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "preview", "Preview of the import", struct {
		importRun
		Action, OtherLicenses, OtherPlans string
		Plans                             planMenu
		Tools, Fields                     []string
	}{
		importRun:     run,
		Action:        v.URL.Path,
		OtherLicenses: transfer.OtherOutcomes(run.Totals.Licenses),
		OtherPlans:    transfer.OtherOutcomes(run.Totals.Plans),
		Plans:         plans,
		Tools:         append([]string{""}, transfer.Tools()...),
		Fields:        transfer.Fields(),
	})
}

func (d Dashboard) importUpload(v *ui.Visit) (ui.Outcome, error) {
	options := importOptions(v.PostForm)
	preview := v.URL.Path + "?" + options.Encode()
	run, err := d.runImport(v, options, false)
	if run.File == nil && (err == nil || fault.Is(err, fault.ValidationFailed)) {
		// The options were changed after the preview, and the preview says what they lack.
		return ui.Done(preview, "Nothing was stored."), nil
	}
	l := run.Totals.Licenses
	if err != nil && l.Created+l.Updated > 0 {
		f := *fault.From(err)
		f.Detail = "the import stopped after " + ui.Plural(l.Created+l.Updated, "license") + ", and is safe to run again: " + f.Detail
		err = &f
	}
	next := v.Base() + "/files"
	if run.Totals.Failed()+run.Totals.Differing()+l.Skipped > 0 {
		// The preview names the rows that are left.
		next = preview
	}
	return ui.Done(next, "%s created, %s already there%s, %s failed.",
		ui.Plural(l.Created, "license"), ui.Count(int64(l.Existing)), transfer.OtherOutcomes(l), ui.Plural(run.Totals.Failed(), "row")), err
}
