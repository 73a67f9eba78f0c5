package operator

import (
	"slices"

	"keyward/internal/license/certificate"
	"keyward/internal/web/dashboard/ui"
)

func signingKeysPath(v *ui.Visit) string { return v.Base() + "/signing-keys" }

func (d Dashboard) listSigningKeys(v *ui.Visit) error {
	keys, err := d.Signer.Keys(v.Context(), v.Consumer.ID)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "signing_keys", "Signing keys", struct {
		Keys      []certificate.Key
		AnyShared bool
	}{Keys: keys, AnyShared: slices.ContainsFunc(keys, func(k certificate.Key) bool { return k.Shared })})
}

// findSigningKey returns the first of the consumer's keys that matches.
func (d Dashboard) findSigningKey(v *ui.Visit, matches func(certificate.Key) bool) (certificate.Key, error) {
	keys, err := d.Signer.Keys(v.Context(), v.Consumer.ID)
	if err != nil {
		return certificate.Key{}, err
	}
	i := slices.IndexFunc(keys, matches)
	if i < 0 {
		return certificate.Key{}, certificate.ErrNoSuchKey
	}
	return keys[i], nil
}

// rotateSigningKey is sent with the id of the next key that the page showed. If someone else has rotated since,
// the admin has not seen what another rotation would do, so nothing is rotated.
func (d Dashboard) rotateSigningKey(v *ui.Visit) (ui.Outcome, error) {
	next, err := d.findSigningKey(v, func(k certificate.Key) bool { return k.State == certificate.Next })
	if err != nil {
		return ui.Outcome{}, err
	}
	if next.ID != v.Param("kid") {
		return ui.Done(signingKeysPath(v), "The keys were changed meanwhile, so nothing was rotated."), nil
	}
	warning := next.RotationWarning()
	if !v.Confirmed() {
		question := ui.Confirmation{Title: "Rotate the signing key?", Detail: warning, Button: "Rotate and lock them out"}
		if warning == "" {
			question.Detail = "Every build knows the next key, so none is locked out. Ship the new public keys before you rotate again."
			question.Button = "Rotate"
		}
		return ui.Outcome{}, question
	}
	_, err = d.Signer.Rotate(v.Context(), v.Consumer.ID, warning != "")
	return ui.Done(signingKeysPath(v), "%s is now the current key. Build the new public keys into the next release.", next.ID), err
}

func (d Dashboard) withdrawSigningKey(v *ui.Visit) (ui.Outcome, error) {
	key, err := d.findSigningKey(v, func(k certificate.Key) bool { return k.ID == v.Param("kid") })
	if err != nil {
		return ui.Outcome{}, err
	}
	if !v.Confirmed() {
		detail := key.WithdrawalWarning()
		if detail == "" {
			detail = "A new next key will be made. No build is locked out now, but none of today's builds will know that key."
		}
		return ui.Outcome{}, ui.Confirmation{Title: "Withdraw " + key.ID + "?", Detail: detail + " This cannot be undone.", Button: "Withdraw for good"}
	}
	// The key may have become current since the page was shown, and then the admin has not seen its warning.
	force := v.Posted("state") == string(key.State)
	return ui.Done(signingKeysPath(v), "%s was withdrawn.", key.ID), d.Signer.Withdraw(v.Context(), v.Consumer.ID, key.ID, force)
}
