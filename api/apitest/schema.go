package apitest

import (
	"encoding/json"
	"fmt"

	"github.com/getkin/kin-openapi/openapi3"
)

func checkJSON(body []byte, schema *openapi3.SchemaRef) error {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	if err := schema.Value.VisitJSON(value, openapi3.VisitAsResponse(), openapi3.EnableFormatValidation()); err != nil {
		return err
	}
	return checkDeclared("$", value, openapi3.SchemaRefs{schema})
}

// checkDeclared reports a field of value that none of schemas declares. The
// description cannot forbid those itself: "additionalProperties: false" would
// break allOf, and would make generated clients refuse fields added later.
func checkDeclared(path string, value any, schemas openapi3.SchemaRefs) error {
	parts := flatten(schemas)
	switch value := value.(type) {
	case []any:
		var items openapi3.SchemaRefs
		for _, part := range parts {
			if part.Items != nil {
				items = append(items, part.Items)
			}
		}
		for i, item := range value {
			if err := checkDeclared(fmt.Sprintf("%s[%d]", path, i), item, items); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, field := range value {
			if err := checkField(path+"."+name, name, field, parts); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkField(path, name string, value any, parents []*openapi3.Schema) error {
	var schemas openapi3.SchemaRefs
	for _, parent := range parents {
		switch extra := parent.AdditionalProperties; {
		case parent.Properties[name] != nil:
			schemas = append(schemas, parent.Properties[name])
		case extra.Schema != nil:
			schemas = append(schemas, extra.Schema)
		case extra.Has != nil && *extra.Has:
			return nil // a free-form object
		}
	}
	if len(schemas) == 0 {
		return fmt.Errorf("field %s is not declared", path)
	}
	return checkDeclared(path, value, schemas)
}

// flatten returns the schemas, and every schema that they include through allOf, oneOf or anyOf.
func flatten(schemas openapi3.SchemaRefs) []*openapi3.Schema {
	var parts []*openapi3.Schema
	for _, ref := range schemas {
		parts = append(parts, ref.Value)
		for _, group := range []openapi3.SchemaRefs{ref.Value.AllOf, ref.Value.OneOf, ref.Value.AnyOf} {
			parts = append(parts, flatten(group)...)
		}
	}
	return parts
}
