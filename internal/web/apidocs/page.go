package apidocs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// page is what page.html shows.
type page struct {
	Title, Version, Description string
	Sections                    []section
	ProblemDescription          string
	ProblemFields               []field
}

type section struct {
	Name, Description string
	Routes            []route
}

type route struct {
	ID, Method, Path     string
	Summary, Description string
	Parameters, Body     []field
	Answers              []answer
	Curl                 string
	Example              string // of the first answer
}

type answer struct {
	Status, Description, Example string
	Headers, Fields              []field
}

func newPage(doc document) (page, error) {
	problem := doc.Components.Schemas.Problem
	p := page{
		Title:              doc.Info.Title,
		Version:            doc.Info.Version,
		Description:        doc.Info.Description,
		ProblemDescription: problem.Description,
		ProblemFields:      problem.fields(""),
	}
	for _, tag := range doc.Tags {
		p.Sections = append(p.Sections, section{Name: tag.Name, Description: tag.Description})
	}
	for _, path := range doc.Paths {
		for _, op := range path.Value.operations() {
			i := slices.IndexFunc(p.Sections, func(s section) bool { return slices.Contains(op.Value.Tags, s.Name) })
			if i < 0 {
				return page{}, fmt.Errorf("%s %s has no declared tag", op.Key, path.Key)
			}
			p.Sections[i].Routes = append(p.Sections[i].Routes, newRoute(op.Key, path.Key, path.Value.Parameters, *op.Value))
		}
	}
	return p, nil
}

func newRoute(method, path string, shared []parameter, op operation) route {
	op.Parameters = slices.Concat(shared, op.Parameters)
	r := route{
		ID: op.ID, Method: method, Path: path,
		Summary: op.Summary, Description: op.Description,
		Curl: curl(method, path, op),
	}
	for _, param := range op.Parameters {
		r.Parameters = append(r.Parameters, param.field())
	}
	for _, body := range op.Body.Content {
		r.Body = body.Value.Schema.fields("")
	}
	for _, resp := range op.Responses {
		r.Answers = append(r.Answers, newAnswer(resp.Key, resp.Value))
	}
	if len(r.Answers) > 0 {
		r.Example, r.Answers[0].Example = r.Answers[0].Example, ""
	}
	return r
}

func newAnswer(status string, resp response) answer {
	a := answer{Status: status, Description: resp.Description}
	for _, header := range resp.Headers {
		header.Value.Name, header.Value.In = header.Key, "header"
		a.Headers = append(a.Headers, header.Value.field())
	}
	for _, body := range resp.Content {
		if strings.HasSuffix(body.Key, "json") {
			a.Example = body.Value.Example.indented()
		}
		if body.Key != "application/problem+json" { // those fields are listed once for the page
			a.Fields = body.Value.Schema.fields("")
		}
	}
	return a
}

// curl returns a command to paste into a shell that has the variables of dev.env.
func curl(method, path string, op operation) string {
	for _, param := range op.Parameters {
		if param.In == "path" {
			placeholder := "{" + param.Name + "}"
			path = strings.Replace(path, placeholder, cmp.Or(param.Example, placeholder), 1)
		}
	}
	command := "curl"
	if method != "GET" {
		command += " -X " + method
	}
	lines := []string{command + ` "$KEYWARD_URL` + path + `"`}

	if op.Security == nil || len(op.Security) > 0 {
		token := "$KEYWARD_TOKEN"
		if strings.Contains(op.Description, "Needs `consumers:manage`") {
			token = "$KEYWARD_ADMIN_TOKEN"
		}
		lines = append(lines, `-H "Authorization: Bearer `+token+`"`)
	}
	for _, body := range op.Body.Content {
		lines = append(lines, "-d '"+strings.ReplaceAll(string(body.Value.Example), "'", `'\''`)+"'")
	}
	return strings.Join(lines, " \\\n  ")
}

func (e example) indented() string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(e), "", "  "); err != nil {
		return string(e)
	}
	return out.String()
}
