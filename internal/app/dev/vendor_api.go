package dev

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// vendorAPI calls the API with the seeded vendor's token.
type vendorAPI struct{ url, token string }

// shownPlan is what the shop needs of a plan.
type shownPlan struct {
	ID           string         `json:"id"`
	Code         string         `json:"code"`
	Duration     license.Period `json:"duration"`
	Trial        bool           `json:"trial"`
	StripePrices []string       `json:"stripe_prices"`
}

// shownLicense is what the shop needs of a license.
type shownLicense struct {
	ID        string     `json:"id"`
	Key       string     `json:"key"`
	Status    string     `json:"status"`
	ExpiresAt *time.Time `json:"expires_at"`
}

// call returns the data of the API's answer. A refusal is a *fault.Error.
func call[Data any](ctx context.Context, api vendorAPI, method, path string, body []byte) (Data, error) {
	var answer wire.Envelope[Data, struct{}]
	req, err := http.NewRequestWithContext(ctx, method, api.url+"/api"+path, bytes.NewReader(body))
	if err != nil {
		return answer.Data, err
	}
	req.Header.Set("Authorization", "Bearer "+api.token)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return answer.Data, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		var refusal fault.Error
		if err := json.UnmarshalRead(resp.Body, &refusal); err != nil {
			return answer.Data, err
		}
		return answer.Data, &refusal
	}
	err = json.UnmarshalRead(resp.Body, &answer)
	return answer.Data, err
}
