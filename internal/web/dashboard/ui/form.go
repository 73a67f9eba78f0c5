package ui

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// Form is one form on a page. If it was just sent and failed, its controls hold what was typed and the error
// messages.
type Form struct {
	Action string
	// Once is a random value that tells a form that was opened anew from a double click.
	Once string
	// sent is nil unless this is the form that the visit sent.
	sent *Visit
}

// Control is one field of a form, as the template "field" draws it.
type Control struct {
	Name, Label, Value, Hint, Error string
	// Type is an HTML input type, "textarea", "select", "deadline", or "checks" for a group of checkboxes.
	Type    string
	Options []string
	// Labels has the text of the options that do not speak for themselves.
	Labels map[string]string
	// Was is a digest of the stored value. It lets a save skip the fields that were not edited.
	Was string
	// Kept is the encrypted text that was typed into a secret field, before the form was shown again.
	Kept string
}

// Form returns the form that is posted to an address.
func (f frame[Page]) Form(action string) Form {
	v := f.visit
	form := Form{Action: action, Once: rand.Text()}
	if v.Method != http.MethodPost || v.URL.Path != action {
		return form
	}
	form.sent = v
	if !v.actionFailed {
		// The form may have taken effect. Keep its identity, so that pressing the button again is seen as a duplicate.
		form.Once = v.Posted("once")
	}
	return form
}

// Filter returns a control whose value is a parameter of the URL's query.
func (f frame[Page]) Filter(name, label string) Control {
	c := Control{Name: name, Label: label, Value: f.visit.Filter(name)}
	// After a POST the messages belong to the posted form, whose fields may have the same names.
	if f.visit.Method == http.MethodGet {
		c.Error = f.visit.takeMessages(name)
	}
	return c
}

// Failed reports whether this form was sent, and is shown again.
func (f Form) Failed() bool { return f.sent != nil }

// Field returns a control with its stored value. Several values are joined by spaces.
func (f Form) Field(name, label, stored string) Control {
	c := Control{Name: name, Label: label, Value: stored, Was: Digest(stored)}
	if f.sent != nil {
		c.Error = f.sent.takeMessages(name)
		switch {
		case f.sent.EditConflicts(name, stored):
			c.Error = fmt.Sprintf("Someone else has changed this, to what it now shows. You had put: “%s”.", f.sent.Posted(name))
		case f.sent.Changed(name):
			c.Value = f.sent.Posted(name)
		}
	}
	return c
}

// Secret returns a control for a token or the like, whose value no page shows.
func (f Form) Secret(name, label string) Control {
	c := Control{Name: name, Label: label, Type: "password", Was: Digest("")}
	if f.sent != nil {
		c.Error = f.sent.takeMessages(name)
		c.Kept = f.sent.sealSecret(name)
	}
	return c
}

// Version returns the version that the form sends as its precondition. After a typing mistake, that is still
// the version that the user first saw. After a conflict the page shows the new values, so it is the current
// version.
func (f Form) Version(current string) string {
	switch {
	case f.sent == nil:
		return current
	case f.sent.problem != nil && fault.Is(f.sent.problem, fault.PreconditionFailed, fault.IdempotencyKeyReused):
		return current
	}
	return f.sent.Posted("revision")
}

func normalize(typed string) string { return field.Trim(strings.ReplaceAll(typed, "\r\n", "\n")) }

// Digest returns a short hash of a field's value, ignoring the whitespace around it.
func Digest(value string) string {
	sum := sha256.Sum256([]byte(normalize(value)))
	return hex.EncodeToString(sum[:8])
}

// conflicts maps each conflict that concerns a single field to that field's name.
var conflicts = map[fault.Code]string{
	fault.NameTaken: "name", fault.CodeTaken: "code", fault.KeyTaken: "key", fault.DomainTaken: "domains",
}

// takeMessages returns the error messages of a field and its parts. It removes them from the visit's problem,
// so that they are not repeated at the top of the page.
func (v *Visit) takeMessages(name string) string {
	p := v.problem
	if p == nil {
		return ""
	}
	if conflicts[p.Code] == name && p.Fields == nil {
		p.Fields = fault.Fields{}
		return sentence(p.Detail)
	}
	var messages []string
	// The map may belong to a package-level error, so delete from a copy.
	p.Fields = maps.Clone(p.Fields)
	for _, key := range slices.Sorted(maps.Keys(p.Fields)) {
		part, ok := strings.CutPrefix(key, name)
		if key == "domain" && name == "domains" { // The API has both fields, but a form has only the list.
			part = ""
			ok = true
		}
		if ok && (part == "" || part[0] == '.' || part[0] == '[') {
			for _, message := range p.Fields[key] {
				messages = append(messages, sentence(strings.TrimSpace(strings.TrimPrefix(part, ".")+" "+formWording.Replace(message))))
			}
			delete(p.Fields, key)
		}
	}
	return strings.Join(messages, " ")
}

// formWording replaces the API's terms in an error message with those that a form uses.
var formWording = strings.NewReplacer(
	"an ISO 8601 period in whole numbers, such as P1Y, P14D or PT10M", "a whole number and a unit, such as 1 year, 14 days or 10 minutes",
	"PT1S", "1 second", "null", "empty", "max_licenses", "its cap", "this route", "this", "sent together with until", "given together with a date", "with active: false", "instead",
)

// Problem returns the error messages that no control has shown, and clears them. The layout must therefore
// call it after the page's content.
func (f frame[Page]) Problem() string {
	p := f.visit.problem
	f.visit.problem = nil
	switch {
	case p == nil:
		return ""
	case p.Code == fault.PreconditionFailed:
		return "Nothing was saved, because this has changed since you opened it. Check what the page shows now, and try again."
	case p.Code == fault.IdempotencyKeyReused:
		return "This form was sent before with other values, and may have issued a license. Check the list; to issue another, send it again."
	case p.OperationID != "":
		return sentence(p.Detail) + " It is " + p.OperationID + " under Operations."
	case p.Fields == nil:
		return sentence(formWording.Replace(p.Detail))
	case len(p.Fields) == 0:
		return "That did not work. The form below says why."
	}
	var messages []string
	for _, name := range slices.Sorted(maps.Keys(p.Fields)) {
		messages = append(messages, sentence(words(name)+" "+formWording.Replace(strings.Join(p.Fields[name], ", and "))))
	}
	return strings.Join(messages, " ")
}

func withHint(hint string, c Control) Control {
	c.Hint = hint
	return c
}

func withType(kind string, c Control) Control {
	c.Type = kind
	return c
}

// among gives a control its options. A plain input becomes a select, which also offers the current value.
// Without options, the control is unchanged.
func among(options []string, c Control) Control {
	c.Options = options
	if c.Type == "" && len(options) > 0 {
		c.Type = "select"
		if !slices.Contains(options, c.Value) {
			c.Options = append([]string{c.Value}, options...)
		}
	}
	return c
}

func withLabels(labels map[string]string, c Control) Control {
	c.Labels = labels
	return c
}

// Has reports whether an option is among the control's values.
func (c Control) Has(option string) bool {
	return c.Value == option || (c.Type == "checks" && slices.Contains(strings.Fields(c.Value), option))
}
