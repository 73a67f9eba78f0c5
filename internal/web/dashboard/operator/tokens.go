package operator

import (
	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/web/dashboard/ui"
)

// createToken creates a token with the abilities that were ticked. With none ticked, the token always has its
// consumer's abilities.
func (d Dashboard) createToken(v *ui.Visit) (ui.Outcome, error) {
	faults := fault.Fields{}
	in := consumer.TokenInput{
		Name:      ui.IfChanged(v, "name", faults, ui.ParseText[string]),
		Abilities: ui.IfChanged(v, "abilities", faults, ui.ParseList),
		ExpiresAt: ui.IfChanged(v, "expires_at", faults, ui.OrNone(ui.ParseDeadline)).Value,
	}
	if err := faults.Err(); err != nil {
		return ui.Outcome{}, err
	}
	token, err := d.Consumers.Issue(v.Context(), v.Consumer.ID, in)
	return ui.Done(v.Base(), "The token %s was created. Copy it now: it cannot be shown again.", token.Name).WithSecret(token.Secret), err
}

func (d Dashboard) revokeToken(v *ui.Visit) (ui.Outcome, error) {
	token, err := d.Consumers.Token(v.Context(), v.Consumer.ID, v.Param("token"))
	if err != nil {
		return ui.Outcome{}, err
	}
	if !v.Confirmed() {
		// Tokens may share a name, so the date tells them apart.
		detail := "It was issued at " + ui.Timestamp(token.CreatedAt) + ". Whatever uses it is refused from now on. " +
			"This cannot be undone. Any webhooks that it added keep running."
		if token.ID == v.Grant.Token.ID {
			detail += " You signed in with it, so your session ends."
		}
		return ui.Outcome{}, ui.Confirmation{Title: "Revoke the token " + token.Name + " of " + v.Consumer.Name + "?", Detail: detail, Button: "Revoke for good"}
	}
	return ui.Done(v.Base(), "The token %s was revoked.", token.Name), d.Consumers.Revoke(v.Context(), v.Consumer.ID, token.ID)
}
