package license

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Tags are what a consumer has noted on an outside provider's license. The provider
// never sees them. The JSON names are a stored format.
type Tags struct {
	Reference string         `json:"reference,omitzero"`
	Email     string         `json:"email,omitzero"`
	Metadata  jsontext.Value `json:"metadata,omitempty"`
}

// isTag reports whether a field of TermsChange is a tag, which every provider's licenses can have.
func isTag(name string) bool { return name == "reference" || name == "email" || name == "metadata" }

// HasTags reports whether c sets a tag.
func (c Change) HasTags() bool { return slices.ContainsFunc(c.Terms.fields(), isTag) }

// OnlyTags reports whether c leaves an outside provider nothing to do.
func (c Change) OnlyTags() bool {
	return !slices.ContainsFunc(c.Fields(), func(name string) bool { return !isTag(name) })
}

// WithTags returns l with one consumer's tags, which may be nil.
func (l License) WithTags(tags *Tags) License {
	l.Tags = tags
	return l
}

// TermsOrTags lets callers read the fields of any provider's license in one way. For an
// outside provider's license, it lays the tags into a copy of the terms. It never returns nil.
func (l License) TermsOrTags() *Terms {
	if l.Terms != nil && l.Tags == nil {
		return l.Terms
	}
	var t Terms
	if l.Terms != nil {
		t = *l.Terms
	}
	if l.Tags != nil {
		t.Email = l.Tags.Email
		t.Reference = l.Tags.Reference
		t.Metadata = l.Tags.Metadata
	}
	return &t
}

// ShownAt returns a cached license with the status that it has at the given moment. It does not change the
// Terms that l shares with the cache.
func (l License) ShownAt(now time.Time) License {
	if l.Terms != nil {
		l.Terms = new(*l.Terms)
		l.Terms.Status = l.Terms.StatusAt(now)
	}
	return l
}
