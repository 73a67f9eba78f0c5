package ui

import (
	"maps"
	"net/url"
	"strings"
)

// A secret that was typed into a form must outlast a refusal or a question, but no page may show it. So each
// secret field has a companion with this prefix, in which a page carries the secret encrypted.
const keptPrefix = "kept."

// secretOwner binds an encrypted secret to its form and field, so that no other form can be made to show it.
func (v *Visit) secretOwner(name string) string { return keptPrefix + name + " " + v.URL.Path }

// sealSecret returns the encrypted text of a posted field, or "" if the field is empty.
func (v *Visit) sealSecret(name string) string {
	if v.Posted(name) == "" {
		return ""
	}
	return v.sealText(v.secretOwner(name), []byte(v.Posted(name)))
}

// openSecrets puts each kept secret back into its field, unless a new one was typed there.
func (v *Visit) openSecrets() error {
	for _, name := range v.secretFields() {
		kept := v.Posted(keptPrefix + name)
		v.PostForm.Set(keptPrefix+name, "")
		if kept == "" || v.Posted(name) != "" {
			continue
		}
		plain, err := v.openText(v.secretOwner(name), kept)
		if err != nil {
			return ErrUnreadable
		}
		v.PostForm.Set(name, string(plain))
	}
	return nil
}

func (v *Visit) secretFields() (names []string) {
	for key := range v.PostForm {
		if name, ok := strings.CutPrefix(key, keptPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// toSendAgain returns the posted form with its secrets encrypted, for a page that carries it in hidden fields.
func (v *Visit) toSendAgain() url.Values {
	form := maps.Clone(v.PostForm)
	for _, name := range v.secretFields() {
		form.Set(keptPrefix+name, v.sealSecret(name))
		form.Del(name)
	}
	return form
}
