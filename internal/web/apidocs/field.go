package apidocs

import (
	"cmp"
	"slices"
)

// field is one row of a table of parameters, headers or JSON members.
type field struct {
	Name, In, Type, Default, Description string
	Required                             bool
}

func (p parameter) field() field {
	return field{
		Name: p.Name, In: p.In, Type: p.Schema.typeName(),
		Default: p.Schema.Default, Description: p.Description, Required: p.Required,
	}
}

// fields lists the members of s at every depth, with names like "data[].id".
func (s schema) fields(prefix string) []field {
	s = s.merged()
	var rows []field
	for _, property := range s.Properties {
		name, member := prefix+property.Key, property.Value.merged()
		row := field{
			Name: name, Type: member.typeName(), Default: member.Default,
			Description: member.Description, Required: slices.Contains(s.Required, property.Key),
		}
		if member.Items != nil {
			name, member = name+"[]", *member.Items
			row.Description = cmp.Or(row.Description, member.Description)
		}
		rows = append(rows, row)
		rows = append(rows, member.fields(name+".")...)
	}
	return rows
}

// merged folds the parts of an allOf into one schema.
func (s schema) merged() schema {
	for _, part := range s.AllOf {
		part = part.merged()
		s.Type = cmp.Or(s.Type, part.Type)
		s.Required = slices.Concat(s.Required, part.Required)
		s.Properties = slices.Concat(s.Properties, part.Properties)
	}
	s.AllOf = nil
	return s
}

func (s schema) typeName() string {
	name := cmp.Or(s.Format, s.Type)
	if s.Items != nil {
		name = s.Items.merged().typeName() + "[]"
	}
	if s.Nullable {
		name += " or null"
	}
	return name
}
