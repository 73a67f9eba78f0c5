package apitest

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// answer is what the server sent.
type answer struct {
	status int
	header http.Header
	body   []byte
	head   bool // The request was a HEAD, so the body is left out.
}

func (a answer) conformsTo(want *openapi3.Response) error {
	return errors.Join(a.checkHeaders(want.Headers), a.checkBody(want.Content))
}

func (a answer) checkHeaders(want openapi3.Headers) error {
	for name, header := range want {
		value := a.header.Get(name)
		switch {
		case value == "" && header.Value.Required:
			return fmt.Errorf("header %s is missing", name)
		case value != "" && header.Value.Schema.Value.Type.Is(openapi3.TypeInteger):
			if _, err := strconv.Atoi(value); err != nil {
				return fmt.Errorf("header %s: %w", name, err)
			}
		}
	}
	return nil
}

func (a answer) checkBody(want openapi3.Content) error {
	if len(want) == 0 {
		if len(a.body) > 0 {
			return errors.New("it should have no body")
		}
		return nil
	}

	mediaType, _, err := mime.ParseMediaType(a.header.Get("Content-Type"))
	if err != nil || want[mediaType] == nil {
		return fmt.Errorf("content type %q is not declared for this route and status", a.header.Get("Content-Type"))
	}
	if a.head || mediaType != "application/json" && !strings.HasSuffix(mediaType, "+json") {
		return nil
	}
	if err := checkJSON(a.body, want[mediaType].Schema); err != nil {
		return err
	}
	if mediaType == "application/problem+json" {
		return a.checkProblemStatus()
	}
	return nil
}

// checkProblemStatus checks that the status in a problem document is the answer's own, and is an error
// status. A schema cannot express that.
func (a answer) checkProblemStatus() error {
	var problem struct{ Status int }
	if err := json.Unmarshal(a.body, &problem); err != nil {
		return err
	}
	if problem.Status != a.status || a.status < http.StatusBadRequest {
		return fmt.Errorf("a problem with status %d does not fit it", problem.Status)
	}
	return nil
}
