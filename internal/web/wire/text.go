package wire

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// An empty string most often comes from a variable that was never set. If it counted as
// "not sent", "plan": "" would issue a license without limits. So every string in a request
// must hold some text, and none may hold a NUL, which Postgres cannot store. These are the
// exceptions.
var (
	// mayBeEmpty are notes that grant nothing, or fields whose use case decides for itself.
	mayBeEmpty = []string{"name", "label", "reason", "reference", "email", "token"}
	// pasted are the fields from which field.Unwrap removes control characters.
	pasted = []string{"/key", "/consumer"}
	// freeForm are objects whose members are the user's own.
	freeForm = []string{"/metadata", "/entitlements", "/headers"}
)

// checkText refuses a body with an empty string or a NUL. The body is valid JSON.
func checkText(raw []byte) error {
	if isPlainText(raw) {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw))
	for {
		if dec.StackDepth() == 1 && dec.PeekKind() == '{' && slices.Contains(freeForm, string(dec.StackPointer())) {
			if err := dec.SkipValue(); err != nil {
				return err
			}
		}
		token, err := dec.ReadToken()
		if err != nil || dec.StackDepth() == 0 {
			return err
		}
		if token.Kind() != '"' {
			continue
		}
		switch text := token.String(); {
		case strings.ContainsRune(text, 0) && !slices.Contains(pasted, string(dec.StackPointer())):
			return invalidAt(dec.StackPointer(), "must not hold a NUL character")
		case field.Trim(text) == "" && !slices.Contains(mayBeEmpty, dec.StackPointer().LastToken()):
			return invalidAt(dec.StackPointer(), "must not be empty; give it a value, or leave it out")
		}
	}
}

// isPlainText reports whether every string in a body starts with a visible ASCII character, and has no escape.
// That is true of nearly every request, and spares it a second reading.
func isPlainText(raw []byte) bool {
	inString := false
	for i, c := range raw {
		switch {
		case c == '\\':
			return false
		case c == '"' && inString:
			inString = false
		case c == '"':
			if first := raw[i+1]; first == '"' || first <= ' ' || first > '~' {
				return false
			}
			inString = true
		}
	}
	return true
}

// invalidAt returns the error for the value at a place in a body. An entry of a list is
// reported under the list's name.
func invalidAt(at jsontext.Pointer, message string) error {
	path := strings.ReplaceAll(string(at[1:]), "/", ".")
	last := at.LastToken()
	if i, err := strconv.Atoi(last); err == nil && last != path {
		return fault.Invalid(strings.TrimSuffix(path, "."+last), "entry "+strconv.Itoa(i+1)+" "+message)
	}
	return fault.Invalid(path, message)
}
