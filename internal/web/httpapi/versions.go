package httpapi

import (
	"net/http"
	"strings"

	"keyward/internal/field"
)

// tagVersion sets the ETag, which a client can send as If-Match with a later write.
func tagVersion(w http.ResponseWriter, version string) { w.Header().Set("Etag", `"`+version+`"`) }

// precondition reads If-Match. It accepts a tag without quotes, and a tag with the W/ that a
// compressing proxy adds.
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
