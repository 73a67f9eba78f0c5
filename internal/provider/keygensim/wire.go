package keygensim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"keyward/internal/provider/simulator"
)

type reply = simulator.Reply

// resource is a JSON:API resource object. Attributes is a struct of the resource's own.
type resource struct {
	ID            string                  `json:"id"`
	Type          string                  `json:"type"`
	Attributes    any                     `json:"attributes"`
	Relationships map[string]relationship `json:"relationships"`
}

type relationship struct {
	Data *identifier `json:"data,omitempty"`
	Meta *count      `json:"meta,omitempty"`
}

type identifier struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

type count struct {
	Count int `json:"count"`
}

func related(kind, id string) relationship {
	if id == "" {
		return relationship{}
	}
	return relationship{Data: &identifier{Type: kind, ID: id}}
}

type oneDocument struct {
	Data resource `json:"data"`
}

type errorDocument struct {
	Errors []problem `json:"errors"`
}

type problem struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Code   string `json:"code,omitempty"`
	Source source `json:"source,omitzero"`
}

type source struct {
	Pointer   string `json:"pointer,omitempty"`
	Parameter string `json:"parameter,omitempty"`
}

// timestamp is written as Keygen writes a time: in UTC and to the millisecond, or as null if it is zero.
type timestamp time.Time

func (t timestamp) MarshalJSON() ([]byte, error) {
	if time.Time(t).IsZero() {
		return []byte("null"), nil
	}
	return time.Time(t).UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// orNull returns nil for a zero value, which Keygen shows as null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func document[T oneDocument | listDocument | errorDocument](status int, content T) reply {
	body, err := json.Marshal(content)
	if err != nil {
		return refuse(http.StatusInternalServerError, err.Error())
	}
	return reply{Status: status, Header: http.Header{"Content-Type": {"application/vnd.api+json; charset=utf-8"}}, Body: body}
}

func one[T row[T]](status int, a *Account, r T) reply {
	return document(status, oneDocument{r.resource(a)})
}

func failure(status int, p problem) reply {
	p.Title = http.StatusText(status)
	return document(status, errorDocument{[]problem{p}})
}

// refuse returns an error without a code.
func refuse(status int, detail string) reply {
	return failure(status, problem{Detail: detail})
}

// notFound quotes what was asked for, which may be a license key. Only the detail tells a missing
// license from a missing account.
func notFound(kind, id string) reply {
	return failure(http.StatusNotFound, problem{Detail: fmt.Sprintf("The requested %s '%s' was not found", kind, id), Code: "NOT_FOUND"})
}

func badParameter(parameter, detail string) reply {
	return failure(http.StatusBadRequest, problem{Detail: detail, Source: source{Parameter: parameter}})
}

func unprocessable(pointer, code, detail string) reply {
	return failure(http.StatusUnprocessableEntity, problem{Detail: detail, Code: code, Source: source{Pointer: pointer}})
}
