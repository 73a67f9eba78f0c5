package transfer_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/web/transfer"
)

// limitsOf returns, for each row that was sent, the fields that limit the license.
func limitsOf(t *testing.T, r reading) []string {
	t.Helper()
	require.Empty(t, r.failed)
	var rows []string
	for _, raw := range r.calls[0].Licenses {
		var fields map[string]jsontext.Value
		require.NoError(t, json.Unmarshal(raw, &fields))
		var limits []string
		for name := range strings.FieldsSeq("plan suspended expires_at duration unstarted max_activations unlimited_activations activations") {
			if value := fields[name]; value != nil && value.Kind() != 'n' && value.Kind() != 'f' {
				limits = append(limits, name+"="+strings.ReplaceAll(value.String(), `"`, ""))
			}
		}
		rows = append(rows, strings.Join(limits, " "))
	}
	return rows
}

func TestAColumnThatMayBeALimitMustBeMapped(t *testing.T) {
	t.Parallel()
	for _, cell := range []string{"2", "365", "1.5", "30 days", "P1Y", "2033-06-25", "05/06/2033", "25/06/33", "25 June 2033", "2033-06-25T10:00:00Z", "yes", "FALSE"} {
		content := "key,Odd,Remark\nKEY-ONE,n/a,rang twice\nKEY-TWO," + cell + ",\n"
		_, err := transfer.Open(t.Context(), strings.NewReader(content), transfer.Options{})
		require.ErrorContains(t, err, "--map 'Odd=", cell)
		require.NotContains(t, err.Error(), "Remark")
		require.Len(t, read(t, content, transfer.Options{Map: []string{"Odd=metadata"}}).rows, 2)
	}
	_, err := transfer.Open(t.Context(), strings.NewReader("key,expires,Valid Until\nKEY-ONE,,2020-01-01"), transfer.Options{})
	require.ErrorContains(t, err, "--map 'Valid Until=")
}

func TestAPeriodCountsFromTheCreationOrWaits(t *testing.T) {
	t.Parallel()
	const content = "key,created,expires,Term\nKEY-ONE,2024-01-10,,3\nKEY-TWO,2024-01-10,2033-06-25,3\nKEY-THREE,2024-01-10,not started,3"
	const dated = "expires_at=2033-06-26T00:00:00Z"
	require.Equal(t, []string{"duration=P3M", dated, "unstarted={duration:P3M}"},
		limitsOf(t, read(t, content, transfer.Options{Map: []string{"Term=valid_months"}})))
	require.Equal(t, []string{"unstarted={duration:P3D}", dated, "unstarted={duration:P3D}"},
		limitsOf(t, read(t, content, transfer.Options{Map: []string{"Term=unstarted_days"}})))

	got := read(t, "key,expires,Term\nKEY-ONE,,3\nKEY-TWO,not started,\nKEY-THREE,,0\nKEY-FOUR,,-1", transfer.Options{Map: []string{"Term=valid_days"}})
	require.Equal(t, license.Tally{Failed: 4}, got.totals.Licenses)
	require.Contains(t, got.failed[0], "no created_at")
	require.Contains(t, got.failed[1], "nothing says how long")
}

func TestEachProductNeedsAPlan(t *testing.T) {
	t.Parallel()
	const content = "key,Product\nKEY-ONE,Paint\nKEY-TWO,Paint Pro"
	_, err := transfer.Open(t.Context(), strings.NewReader(content), transfer.Options{Plan: "basic"})
	require.ErrorContains(t, err, "--product 'Paint Pro=PLAN'")
	require.Equal(t, []string{"plan=basic", "plan=pro"},
		limitsOf(t, read(t, content, transfer.Options{Products: []string{"paint=basic", "Paint Pro=pro"}})))
}

func TestKnownToolsKeepTheirLimits(t *testing.T) {
	t.Parallel()
	for tool, c := range map[string]struct {
		content string
		options transfer.Options
		want    []string
	}{
		"Easy Digital Downloads": {
			content: "License ID,License Key,License Status,Expiration Date,Activation Limit,Activation Count,Activated URLs\n" +
				"7,KEY-ONE,inactive,2000000000,0,0,\n8,KEY-TWO,disabled,0,2,2,\"one.example/, two.example/blog/\"",
			options: transfer.Options{Plan: "sites"},
			want: []string{
				"plan=sites expires_at=2033-05-18T03:33:20Z unlimited_activations=true",
				"plan=sites suspended=true max_activations=2 activations=[{domain:one.example},{domain:two.example}]",
			},
		},
		"License Manager for WooCommerce": {
			content: "id,user_id,license_key,expires_at,valid_for,status,times_activated,times_activated_max\n" +
				"1,4,KEY-ONE,,30,ACTIVE,,1\n2,4,KEY-TWO,2033-06-25 10:00:00,30,DELIVERED,1,2",
			want: []string{"unstarted={duration:P30D} max_activations=1", "expires_at=2033-06-25T10:00:00Z max_activations=2"},
		},
		"Cryptlex": {
			content: "key,validity,expirationStrategy,allowedActivations,allowedFloatingClients,createdAt\n" +
				"KEY-ONE,3600,immediate,2,0,2024-01-10\nKEY-TWO,3600,delayed,-1,0,2024-01-10\nKEY-THREE,0,immediate,1,0,2024-01-10",
			want: []string{"duration=PT3600S max_activations=2", "unstarted={duration:PT3600S} unlimited_activations=true", "max_activations=1"},
		},
		"Lemon Squeezy": {
			content: "store_id,key,activation_limit,instances_count,disabled,status\n9,KEY-ONE,5,0,0,inactive",
			want:    []string{"max_activations=5"},
		},
		"a tool that is named": {content: "key,status\nKEY-ONE,inactive", options: transfer.Options{From: "Lemon Squeezy"}, want: []string{""}},
		"a list of machines": {
			content: "key,seats,Machine IDs\nKEY-ONE,2,desk 1; laptop",
			want:    []string{"max_activations=2 activations=[{fingerprint:desk 1},{fingerprint:laptop}]"},
		},
	} {
		require.Equal(t, c.want, limitsOf(t, read(t, c.content, c.options)), tool)
	}
}

func TestGumroadsRenewalsAreOneLicense(t *testing.T) {
	t.Parallel()
	got := read(t, `Purchase ID,Purchase Date,Sale Price ($),Quantity,Recurring Charge?,License Key
renewal,2024-02-10,9.0,1,1,KEY-ONE
sale,2024-01-10,9.0,1,0,KEY-ONE
book,2024-01-11,4.0,1,0,
early renewal,2024-01-12,9.0,1,1,KEY-TWO
late renewal,2024-02-12,9.0,1,1,KEY-TWO
`, transfer.Options{})
	require.Equal(t, transfer.Totals{Licenses: license.Tally{Created: 2}, LeftOut: 3}, got.totals)
	require.Equal(t, "sale", got.rows[0].Reference)
	require.Equal(t, "early renewal", got.rows[1].Reference)
}

func TestGumroadsLatestRenewalCanStopOrEndTheLicense(t *testing.T) {
	t.Parallel()
	const header = "Purchase ID,Purchase Date,Recurring Charge?,Fully Refunded?,Disputed?,Subscription End Date,Cancellation Date,License Key\n"
	const sale = "p1,2024-01-10,0,0,0,,,KEY-ONE\n"
	for rows, want := range map[string]string{
		"p3,2024-03-10,1,1,0,,,KEY-ONE\np2,2024-02-10,1,0,0,,,KEY-ONE\n" + sale: "suspended=true",
		sale + "p2,2024-02-10,1,1,0,,,KEY-ONE\np3,2024-03-10,1,0,0,,,KEY-ONE":   "",
		sale + "p2,2024-02-10,1,0,1,2024-03-09,2024-02-20,KEY-ONE":              "suspended=true expires_at=2024-03-10T00:00:00Z",
		sale + "p2,2024-02-10,1,0,0,,2024-02-20,KEY-ONE":                        "expires_at=2024-02-21T00:00:00Z",
		"p1,2024-01-10,0,0,0,,2024-01-20,KEY-ONE":                               "expires_at=2024-01-21T00:00:00Z",
	} {
		require.Equal(t, []string{want}, limitsOf(t, read(t, header+rows, transfer.Options{})), rows)
	}
	require.Contains(t, read(t, header+sale+"p2,2024-02-10,1,maybe,0,,,KEY-ONE", transfer.Options{}).failed[0], "renewal in row 3")
}

func TestAUsedKeyGetsNoFreshTerm(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"key,validity,expirationStrategy,totalActivations\nKEY-ONE,3600,delayed,1\nKEY-TWO,3600,delayed,0",
		"license_key,valid_for,times_activated,times_activated_max\nKEY-ONE,30,1,1\nKEY-TWO,30,0,1",
		"key,expires,Machine ID\nKEY-ONE,not started: P1Y,desk\nKEY-TWO,not started: P1Y,",
	} {
		got := read(t, content, transfer.Options{})
		require.Equal(t, license.Tally{Created: 1, Failed: 1}, got.totals.Licenses, content)
		require.Regexp(t, "^2: .*its term has started", got.failed[0])
	}
}

func TestWooCommercesStatusesMayBeNumbers(t *testing.T) {
	t.Parallel()
	const header = "license_key,status,times_activated_max\n"
	got := read(t, header+"KEY-1,1,\nKEY-2,2,\nKEY-3,3,\nKEY-4,4,\nKEY-5,5,", transfer.Options{})
	require.Equal(t, []string{"", "", "", "suspended=true", "suspended=true"}, limitsOf(t, got))
	require.NotContains(t, read(t, header+"KEY-6,6,", transfer.Options{}).failed[0], "--from")
}
