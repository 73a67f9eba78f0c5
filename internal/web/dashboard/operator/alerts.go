package operator

import (
	"context"
	"time"

	"keyward/internal/provider/breaker"
	"keyward/internal/web/dashboard/ui"
)

// Alerts returns what the overview has to say about the visit's consumer.
func (d Dashboard) Alerts(v *ui.Visit) ([]ui.Alert, error) {
	alerts, err := d.alertsByConsumer(v)
	return alerts[v.Consumer.ID], err
}

// alertsByConsumer returns what is wrong for each consumer, worst first. Anyone but an admin is told only
// about provider accounts, and gets no advice or link, since those are for admins.
func (d Dashboard) alertsByConsumer(v *ui.Visit) (map[string][]ui.Alert, error) {
	s := d.newSignals()
	err := d.readAccounts(v.Context(), &s)
	if err == nil && v.Can(ui.Admin) {
		err = d.readQueues(v.Context(), &s)
	}
	if err != nil {
		return nil, err
	}
	alerts := map[string][]ui.Alert{}
	for _, f := range s.diagnose().Findings {
		if f.Tone == good {
			continue
		}
		for _, a := range f.Affected {
			alert := ui.Alert{Tone: string(f.Tone), State: a.State, Cause: a.Cause}
			if v.Can(ui.Admin) {
				alert.Advice, alert.Href = f.Detail, a.Href()
			}
			alerts[a.ConsumerID] = append(alerts[a.ConsumerID], alert)
		}
	}
	return alerts, nil
}

func (d Dashboard) newSignals() signals {
	return signals{now: time.Now(), breakers: d.Breakers.Statuses(), syncing: d.Reports.Every() > 0, hasMailServer: d.Mail.HasServer()}
}

// readAccounts reads how the calls to providers and the syncs are going.
func (d Dashboard) readAccounts(ctx context.Context, s *signals) (err error) {
	if s.troubles, err = d.Breakers.Troubles(ctx); err != nil {
		return err
	}
	if s.syncFailures, err = d.Reports.Failures(ctx); err != nil {
		return err
	}
	if s.excesses, err = d.Reports.Excesses(ctx); err != nil {
		return err
	}
	var accounts, providers []string
	for _, t := range s.troubles {
		accounts = append(accounts, t.Account)
	}
	for _, status := range s.breakers {
		if status.State != breaker.Closed {
			providers = append(providers, status.Provider)
		}
		for _, a := range status.Accounts {
			accounts = append(accounts, a.Account)
		}
	}
	if len(accounts)+len(providers) > 0 {
		s.owners, err = d.Consumers.OnAccountsOrProviders(ctx, accounts, providers)
	}
	return err
}

// readQueues reads how the work is going that no request waits for: queued writes, webhooks and mail.
func (d Dashboard) readQueues(ctx context.Context, s *signals) (err error) {
	if s.webhookFailures, err = d.Webhooks.Failures(ctx); err != nil {
		return err
	}
	if s.mailTroubles, err = d.Mail.Troubles(ctx); err != nil {
		return err
	}
	s.setbacks, err = d.Journal.Setbacks(ctx, s.now.Add(-breaker.Lately))
	if err != nil || len(s.setbacks) == 0 {
		return err
	}
	var ids []string
	for _, b := range s.setbacks {
		ids = append(ids, b.ConsumerID)
	}
	s.writers, err = d.Consumers.WithIDs(ctx, ids)
	return err
}
