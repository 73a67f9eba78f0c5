package ui_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/web/dashboard/ui"
)

func TestBarsStayInsideTheChartWhenSitesExceedTheCap(t *testing.T) {
	t.Parallel()
	const limit = 2
	c := ui.Bars(ui.Chart{}, []float64{20}, func(top float64) string { return fmt.Sprint(top) },
		ui.Series[float64]{Name: "sites", Value: func(sites *float64) float64 { return *sites }},
		ui.Series[float64]{Name: "room", Value: func(sites *float64) float64 { return limit - *sites }})
	assert.Equal(t, "20", c.Top)
	assert.Equal(t, "M0.1 100.00V0.00h.8V100.00z", c.Shapes[0].Path)
	assert.Empty(t, c.Shapes[1].Path)
}
