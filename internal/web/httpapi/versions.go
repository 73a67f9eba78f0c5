package httpapi

import (
	"net/http"
	"strings"

	"keyward/internal/field"
)

// tagVersion lets a later write name what it has read.
func tagVersion(w http.ResponseWriter, version string) { w.Header().Set("Etag", `"`+version+`"`) }

// precondition reads If-Match. It forgives lost quotes, and the W/ that a compressing proxy adds.
func precondition(r *http.Request) (versions field.Precondition) {
	for _, header := range r.Header.Values("If-Match") {
		for tag := range strings.SplitSeq(header, ",") {
			if tag = strings.TrimSpace(tag); tag == "*" {
				return nil
			}
			versions = append(versions, strings.Trim(strings.TrimPrefix(tag, "W/"), `"`))
		}
	}
	return versions
}
