package apidocs

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// document is the part of OpenAPI 3.0 that the page shows. An OpenAPI library
// would lose the order in which the author put routes and fields.
type document struct {
	Info       struct{ Title, Version, Description string }
	Tags       []struct{ Name, Description string }
	Paths      ordered[pathItem]
	Components struct {
		Schemas struct {
			Problem schema `yaml:"Problem"`
		}
	}
}

type pathItem struct {
	Parameters                             []parameter
	Get, Post, Put, Patch, Delete, Options *operation
}

func (p pathItem) operations() ordered[*operation] {
	all := ordered[*operation]{
		{"GET", p.Get}, {"POST", p.Post}, {"PUT", p.Put}, {"PATCH", p.Patch}, {"DELETE", p.Delete}, {"OPTIONS", p.Options},
	}
	return slices.DeleteFunc(all, func(op entry[*operation]) bool { return op.Value == nil })
}

type operation struct {
	ID                   string `yaml:"operationId"`
	Summary, Description string
	Tags                 []string
	Security             []yaml.Node // nil inherits the bearer token; empty needs none
	Parameters           []parameter
	Body                 struct{ Content ordered[media] } `yaml:"requestBody"`
	Responses            ordered[response]
}

type parameter struct {
	Name, In, Description, Example string
	Required                       bool
	Schema                         schema
}

type response struct {
	Description string
	Headers     ordered[parameter]
	Content     ordered[media]
}

type media struct {
	Schema  schema
	Example example
}

type schema struct {
	Type, Format, Description, Default string
	Nullable                           bool
	Required                           []string
	Properties                         ordered[schema]
	Items                              *schema
	AllOf                              []schema `yaml:"allOf"`
}

func parse(spec []byte) (document, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(spec, &root); err != nil {
		return document{}, err
	}
	if err := expand(&root, &root, 0); err != nil {
		return document{}, err
	}
	var doc document
	err := root.Decode(&doc)
	return doc, err
}
