package dashboard

import (
	"keyward/internal/consumer"
	"keyward/internal/fault"
)

// createToken lets the token follow its consumer, unless abilities were ticked.
func (d dashboard) createToken(v *visit) (outcome, error) {
	faults := fault.Fields{}
	in := consumer.TokenInput{
		Name:      ifChanged(v, "name", faults, parseText[string]),
		Abilities: ifChanged(v, "abilities", faults, parseList),
		ExpiresAt: ifChanged(v, "expires_at", faults, orNone(parseMoment)).Value,
	}
	if err := faults.Err(); err != nil {
		return outcome{}, err
	}
	token, err := d.Consumers.Issue(v.Context(), v.consumer.ID, in)
	return done(v.base(), "The token %s was created. Copy it now: it cannot be shown again.", token.Name).showing(token.Secret), err
}

func (d dashboard) revokeToken(v *visit) (outcome, error) {
	id := v.param("token")
	if !v.confirmed() {
		detail := "Whatever uses " + id + " is refused from then on. This cannot be undone."
		if id == v.grant.Token.ID {
			detail += " You signed in with it, so your session ends."
		}
		return outcome{}, question{"Revoke this token?", detail, "Revoke for good"}
	}
	return done(v.base(), "The token %s was revoked.", id), d.Consumers.Revoke(v.Context(), v.consumer.ID, id)
}
