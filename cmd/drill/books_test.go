package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/license"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/rig"
)

func TestJudgeFindsEachBrokenPromise(t *testing.T) {
	t.Parallel()
	const domain = "example.com"
	named := []string{domain}
	tests := map[string]struct {
		spoil func(*books)
		want  verdict
	}{
		"books that agree": {func(*books) {}, verdict{}},
		"a second site": {
			func(b *books) { b.sites = append(b.sites, statamicsim.Site{Key: "second", Domains: named}) },
			verdict{boughtTwice: named, unrecorded: named},
		},
		"no site":                      {func(b *books) { b.sites = nil }, verdict{missing: named}},
		"a client told of another id":  {func(b *books) { b.confirmed[domain] = "lic_other" }, verdict{missing: named}},
		"a purchase counted as failed": {func(b *books) { b.journal[0].Status = "failed" }, verdict{unrecorded: named}},
		"an operation that needs review": {
			func(b *books) { b.journal = append(b.journal, rig.Operation{Domain: domain, Status: "needs_review"}) },
			verdict{unresolved: named},
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			id := license.DeriveID("first")
			b := books{
				sites:     []statamicsim.Site{{Key: "first", Domains: named}},
				journal:   []rig.Operation{{Domain: domain, Status: "succeeded", LicenseID: id}},
				confirmed: map[string]string{domain: id},
			}
			tt.spoil(&b)
			assert.Equal(t, tt.want, b.judge())
		})
	}
}
