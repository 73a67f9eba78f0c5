package wire

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/provider/tuning"
)

// ErrNoBody is the fault of an empty body.
var ErrNoBody = fault.New(fault.MalformedRequest, "the body is empty; send a JSON object")

// deepestField is the most levels of a body that lie above a user's own JSON, as in an import's licenses.0.metadata.
const deepestField = 3

// Strict refuses a field that is not known.
var Strict = json.RejectUnknownMembers(true)

// DecodeRequest is Decode for the body of a request. It also refuses unknown fields, empty strings and NULs.
func DecodeRequest[T any](raw []byte) (T, error) {
	v, text, err := decode[T](raw, Strict)
	if err != nil {
		return v, err
	}
	return v, checkText(text)
}

// Decode reads a JSON object as other languages write it. Its errors may be shown.
func Decode[T any](raw []byte, strictness json.Options) (T, error) {
	v, _, err := decode[T](raw, strictness)
	return v, err
}

// decode also returns the body as UTF-8, without a byte-order mark.
func decode[T any](raw []byte, strictness json.Options) (v T, text []byte, err error) {
	raw, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	switch {
	case err == nil && len(bytes.TrimSpace(raw)) == 0:
		return v, nil, ErrNoBody
	case err != nil, !utf8.Valid(raw):
		return v, nil, fault.New(fault.MalformedRequest, "the body is not valid UTF-8")
	}
	err = json.Unmarshal(raw, &v, strictness, forgiving)
	return v, raw, explainJSON(err)
}

// explainJSON names the field at fault. It never repeats a value, which may be a secret.
func explainJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fault.New(fault.MalformedRequest, "the body has the field %.100q twice", syntax.JSONPointer.LastToken())
		}
		// The decoder gives up on nesting that is far past the limit, before a use case can refuse it.
		if path := slices.Collect(syntax.JSONPointer.Tokens()); len(path) > field.MaxNesting+deepestField {
			return fault.Invalid(fmt.Sprintf("%.100s", path[0]), field.ErrNesting.Error())
		}
		return fault.New(fault.MalformedRequest, "the body is not valid JSON, at byte %d: %s", syntax.ByteOffset, syntax.Err)
	}
	bad, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case bad.JSONPointer == "":
		return fault.New(fault.MalformedRequest, "the body must be a JSON object")
	}
	if errors.Is(err, json.ErrUnknownName) {
		return fault.Invalid(strings.ReplaceAll(string(bad.JSONPointer[1:]), "/", "."), "is not a field of this request")
	}
	return invalidAt(bad.JSONPointer, "must be "+describe(bad.GoType))
}

func describe(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[Time](), reflect.TypeFor[time.Time]():
		return strings.TrimPrefix(field.ErrTime.Error(), "must be ")
	case reflect.TypeFor[tuning.Duration]():
		return `a duration with its unit, such as "1.5s" or "10m"`
	case reflect.TypeFor[tuning.Window]():
		return `a number of calls from 1 to 10000, or a duration such as "30s"`
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
