package dev

import (
	"context"
	"html/template"
	"net/http"
	"slices"

	"keyward/internal/consumer"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/smtp/mailbox"
)

const vendorSender = "Demo Software <licenses@example.com>"

const mailWelcome = "Mail is caught, and none leaves this machine. Read it at %s\n\n"

var mailPage = template.Must(template.New("mail").Parse(`<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{{if not .}}<meta http-equiv="refresh" content="2">{{end}}
<title>Caught mail · Keyward</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; }
  body { max-width: 46em; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
  article { margin: 1em 0; padding: 0 1em; border: 1px solid #8886; border-radius: 8px; }
  h2 { margin-bottom: 0; font-size: 1.1em; }
  pre { white-space: pre-wrap; }
</style>
<h1>Caught mail</h1>
<p>This is what <code>keyward dev</code> has sent since it started, newest first. <a href="/">Look again</a></p>
{{range .}}
<article>
  <h2>{{.Subject}}</h2>
  <small>From {{.From}} to {{.To}}, at {{.ReceivedAt.UTC.Format "15:04:05 MST"}}</small>
  <pre>{{.Body}}</pre>
</article>
{{else}}<p>Nothing has come yet.</p>{{end}}
</html>
`))

// startMailbox starts the mail server that the API sends to, and the page that shows its mail.
func (s *Stack) startMailbox() error {
	box, err := mailbox.Start()
	if err != nil {
		return err
	}
	s.stops = append(s.stops, box.Close)
	if err := s.Config.SMTP.UnmarshalText([]byte(box.URL())); err != nil {
		return err
	}

	s.mailbox = box
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		messages := box.Messages()
		slices.Reverse(messages)
		w.Header().Set("Cache-Control", "no-store")
		_ = mailPage.Execute(w, messages)
	})
	s.env.mailURL, err = s.serve(mux)
	return err
}

// seedSender gives the vendor a sender, unless an admin has changed the vendor since it was made.
func (s *Stack) seedSender(ctx context.Context, db *postgres.DB, vendor consumer.Consumer) error {
	if vendor.Revision > 1 {
		return nil
	}
	consumers := consumer.NewService(db, s.Config.Keys, nil, consumer.Unannounced{})
	_, err := consumers.Update(ctx, vendor.ID, consumer.Input{MailFrom: field.Some(vendorSender)})
	return err
}
