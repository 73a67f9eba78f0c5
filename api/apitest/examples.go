package apitest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"keyward/api"
)

// Example is a request as the reference first shows it.
type Example struct{ OperationID, Method, Path, Body string }

// Examples returns a request for each operation, in the order of the reference: by tag, and then as in the file.
func Examples() (examples []Example) {
	for _, tag := range spec().Tags {
		var tagged []Example
		for path, item := range spec().Paths.Map() {
			for method, op := range item.Operations() {
				if slices.Contains(op.Tags, tag.Name) {
					target := examplePath(path, slices.Concat(item.Parameters, op.Parameters))
					tagged = append(tagged, Example{OperationID: op.OperationID, Method: method, Path: target, Body: exampleBody(op)})
				}
			}
		}
		slices.SortFunc(tagged, func(a, b Example) int { return cmp.Compare(position(a.OperationID), position(b.OperationID)) })
		examples = append(examples, tagged...)
	}
	return examples
}

func position(operationID string) int {
	return bytes.Index(api.Spec, []byte("operationId: "+operationID+"\n"))
}

func examplePath(path string, parameters openapi3.Parameters) string {
	var query []string
	for _, p := range parameters {
		example := fmt.Sprint(p.Value.Example)
		path = strings.Replace(path, "{"+p.Value.Name+"}", example, 1)
		if p.Value.In == openapi3.ParameterInQuery && p.Value.Required {
			query = append(query, p.Value.Name+"="+example)
		}
	}
	return strings.TrimSuffix(path+"?"+strings.Join(query, "&"), "?")
}

func exampleBody(op *openapi3.Operation) string {
	if op.RequestBody == nil {
		return ""
	}
	content := op.RequestBody.Value.Content.Get("application/json")
	example := content.Example
	if len(content.Examples) > 0 {
		below := api.Spec[position(op.OperationID):]
		first := slices.MinFunc(slices.Collect(maps.Keys(content.Examples)), func(a, b string) int {
			return cmp.Compare(bytes.Index(below, []byte(" "+a+":\n")), bytes.Index(below, []byte(" "+b+":\n")))
		})
		example = content.Examples[first].Value.Value
	}
	body, _ := json.Marshal(example)
	return string(body)
}
