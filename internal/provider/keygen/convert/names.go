package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"keyward/internal/field"
	"keyward/internal/license"
)

// fitName returns a name that an import will take, or "" for a blank one.
func fitName(name string, found *caveats) string {
	name = field.Trim(name)
	oneLine := strings.Join(strings.FieldsFunc(name, unicode.IsControl), " ")
	fitted := field.Trim(fmt.Sprintf("%.*s", field.MaxName, oneLine))
	found.addIf(fitted != name, caveatName)
	return fitted
}

// productNames returns, by id, what shipped software will send as its product. That is the code, or else the
// name. Products that would share a name get their ids, so that a key for one does not unlock the other.
func productNames(products []product) map[uuid.UUID]string {
	names := map[uuid.UUID]string{}
	uses := map[string]int{}
	for _, p := range products {
		name, _ := field.Name(cmp.Or(p.Attributes.Code, p.Attributes.Name)) // An unfit name gives way to the id.
		names[p.ID] = cmp.Or(name, p.ID.String())
		uses[field.Fold(names[p.ID])]++
	}
	for id, name := range names {
		if uses[field.Fold(name)] > 1 {
			names[id] = id.String()
		}
	}
	return names
}

// grant returns the entitlements with the given codes.
func grant(codes []string, found *caveats) license.Entitlements {
	granted := license.Entitlements{}
	for _, code := range slices.Sorted(slices.Values(codes)) {
		name, err := field.Name(code)
		if err != nil || len(granted) == license.MaxEntitlements {
			found.addIf(true, caveatEntitlements)
			continue
		}
		granted[name] = jsontext.Value("true")
	}
	return granted
}
