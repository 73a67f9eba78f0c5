package apitest

import (
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// Inputs is what the description says that a route takes.
type Inputs struct {
	// Query has the names of its query parameters.
	Query []string
	// HasBody is set if it takes a body.
	HasBody bool
	// Strings has the place of every string in its body. Objects has the place of every object with
	// fixed members, starting with the body itself.
	Strings, Objects []Place
}

// Place is the way to a value in a body. An element is a member's name, or "[]" for the entry of a list.
type Place []string

// Body returns a body that has nothing but the given JSON value at p.
func (p Place) Body(value string) string {
	for _, step := range slices.Backward(p) {
		if step == "[]" {
			value = "[" + value + "]"
		} else {
			value = `{"` + step + `": ` + value + "}"
		}
	}
	return value
}

// InputsOf returns the inputs of one of the Routes.
func InputsOf(route string) (in Inputs) {
	method, path, _ := strings.Cut(route, " ")
	item := spec().Paths.Value(path)
	op := item.GetOperation(method)
	for _, parameter := range slices.Concat(item.Parameters, op.Parameters) {
		if parameter.Value.In == openapi3.ParameterInQuery {
			in.Query = append(in.Query, parameter.Value.Name)
		}
	}
	if op.RequestBody != nil {
		in.HasBody = true
		in.walk(nil, op.RequestBody.Value.Content.Get("application/json").Schema.Value)
	}
	return in
}

func (in *Inputs) walk(at Place, schema *openapi3.Schema) {
	for _, part := range slices.Concat(schema.AllOf, schema.OneOf, schema.AnyOf) {
		in.walk(at, part.Value)
	}
	switch {
	case schema.Type.Is(openapi3.TypeString):
		in.Strings = append(in.Strings, at)
	case schema.Items != nil:
		in.walk(slices.Concat(at, Place{"[]"}), schema.Items.Value)
	case len(schema.Properties) > 0:
		in.Objects = append(in.Objects, at)
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			in.walk(slices.Concat(at, Place{name}), schema.Properties[name].Value)
		}
	}
}
