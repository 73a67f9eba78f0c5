package seller

import (
	"io"

	"keyward/internal/fault"
	"keyward/internal/web/dashboard/ui"
	"keyward/internal/web/transfer"
)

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
