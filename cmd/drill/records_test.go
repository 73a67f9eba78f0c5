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
		spoil func(*purchaseRecords)
		want  violations
	}{
		"records that agree": {func(*purchaseRecords) {}, violations{}},
		"a second site": {
			func(b *purchaseRecords) { b.sites = append(b.sites, statamicsim.Site{Key: "second", Domains: named}) },
			violations{boughtTwice: named, unrecorded: named},
		},
		"no site":                      {func(b *purchaseRecords) { b.sites = nil }, violations{missing: named}},
		"a client told of another id":  {func(b *purchaseRecords) { b.confirmed[domain] = "lic_other" }, violations{missing: named}},
		"a purchase counted as failed": {func(b *purchaseRecords) { b.journal[0].Status = "failed" }, violations{unrecorded: named}},
		"an operation that needs review": {
			func(b *purchaseRecords) {
				b.journal = append(b.journal, rig.Operation{Domain: domain, Status: "needs_review"})
			},
			violations{unresolved: named},
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			id := license.DeriveID("first")
			b := purchaseRecords{
				sites:     []statamicsim.Site{{Key: "first", Domains: named}},
				journal:   []rig.Operation{{Domain: domain, Status: "succeeded", LicenseID: id}},
				confirmed: map[string]string{domain: id},
			}
			tt.spoil(&b)
			assert.Equal(t, tt.want, b.findViolations())
		})
	}
}
