package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
		"records that agree":            {func(*purchaseRecords) {}, violations{}},
		"an operation without a domain": {func(b *purchaseRecords) { b.journal[0].Domain = "" }, violations{}},
		"a second site": {
			func(b *purchaseRecords) { b.sold = append(b.sold, purchase{domain, "lic_second"}) },
			violations{boughtTwice: named, unrecorded: named},
		},
		"no site":                      {func(b *purchaseRecords) { b.sold = nil }, violations{missing: named}},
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
			const id = "lic_first"
			b := purchaseRecords{
				sold:      []purchase{{domain, id}},
				journal:   []rig.Operation{{Domain: domain, Status: "succeeded", LicenseID: id}},
				confirmed: map[string]string{domain: id},
			}
			tt.spoil(&b)
			assert.Equal(t, tt.want, b.findViolations())
		})
	}
}
