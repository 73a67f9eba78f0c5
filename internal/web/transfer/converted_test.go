package transfer_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/transfer"
)

// slowProvider reads for an hour before it gives out its licenses, and then ends with err.
type slowProvider struct {
	license.Provider
	licenses int
	err      error
}

func (p slowProvider) Features() license.Features { return license.Features{Exporter: p} }

func (p slowProvider) Export(ctx context.Context, _ func(license.PlanRecord) error, record func(license.Record) error) error {
	select {
	case <-time.After(time.Hour + time.Second):
	case <-ctx.Done():
		return ctx.Err()
	}
	for i := range p.licenses {
		l := license.License{ID: fmt.Sprintf("lic_%d", i), Key: fmt.Sprintf("KEY-%04d", i), Terms: &license.Terms{}}
		if err := record(license.Record{License: l, Caveats: []license.Caveat{{Code: "cores", Text: "No cores."}}}); err != nil {
			return err
		}
	}
	return p.err
}

// proxy drops a connection that has been silent for a minute.
type proxy struct {
	io.Writer
	last time.Time
}

func (p *proxy) Write(part []byte) (int, error) {
	if time.Since(p.last) > time.Minute {
		return 0, io.ErrClosedPipe
	}
	p.last = time.Now()
	return p.Writer.Write(part)
}

func TestASlowExportKeepsItsConnection(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var sent, saved bytes.Buffer
		licenses := license.Service{Provider: slowProvider{licenses: 500}}
		require.NoError(t, transfer.Export(t.Context(), &proxy{Writer: &sent, last: time.Now()}, licenses, transfer.NDJSON))

		downloaded, err := transfer.Open(t.Context(), bytes.NewReader(sent.Bytes()), transfer.Options{})
		require.NoError(t, err)
		assert.Equal(t, 500, downloaded.Rows)

		caveats, err := transfer.Receive(&saved, &sent, transfer.NDJSON)
		require.NoError(t, err)
		assert.Equal(t, downloaded.Caveats, caveats)
		require.Len(t, caveats, 1)
		assert.Equal(t, "500 licenses: lic_0, lic_1, lic_2, …", caveats[0].Rows())
		assert.NotContains(t, saved.String(), "\n ")
	})
}

func TestASlowExportStopsWhenItsReaderHasGone(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		require.Error(t, transfer.Export(t.Context(), &proxy{}, license.Service{Provider: slowProvider{}}, transfer.NDJSON))
		assert.Less(t, time.Since(began), time.Minute)
	})
}

func TestALateFailureGivesItsCauseAndNoWholeFile(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var sent, saved bytes.Buffer
		provider := slowProvider{licenses: 3, err: fault.New(fault.ProviderError, "the quota is used up")}
		require.Error(t, transfer.Export(t.Context(), &sent, license.Service{Provider: provider}, transfer.NDJSON))

		_, err := transfer.Open(t.Context(), bytes.NewReader(sent.Bytes()), transfer.Options{})
		require.EqualError(t, err, "the export was cut short: the quota is used up")
		_, err = transfer.Receive(&saved, &sent, transfer.NDJSON)
		require.EqualError(t, err, "the export was cut short: the quota is used up")
		_, err = transfer.Open(t.Context(), bytes.NewReader(saved.Bytes()), transfer.Options{})
		require.ErrorContains(t, err, "cut short")
	})
}

func TestAFilesCaveatsAreBoundedAndFitToPrint(t *testing.T) {
	t.Parallel()
	const row = `{"key": "KEY-0001"}` + "\n"
	const caveat = `{"type": "caveat", "code": "c", "text": "a\u001b[2Jb", "licenses": 9, "examples": ["1", "2", "3", "4"]}` + "\n"
	file, err := transfer.Open(t.Context(), strings.NewReader(row+caveat), transfer.Options{})
	require.NoError(t, err)
	assert.Equal(t, "a [2Jb", file.Caveats[0].Text)
	assert.Len(t, file.Caveats[0].Examples, 3)

	_, err = transfer.Open(t.Context(), strings.NewReader(row+strings.Repeat(caveat, 101)), transfer.Options{})
	require.ErrorContains(t, err, "at most 100 caveats")
}
