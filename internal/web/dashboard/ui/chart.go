package ui

import (
	"fmt"
	"math"
	"strings"
)

// Chart is drawn in a box that is Width units wide and 100 high, which CSS stretches to fit.
type Chart struct {
	Title, Figure, Caption string
	// Top labels the upper edge, and Times the left, middle and right.
	Top    string
	Times  [3]string
	Width  int
	Shapes []Shape
	Empty  bool
}

// Shape is the SVG path of one series. Class gives it its colour.
type Shape struct {
	Name, Class, Path string
	Line              bool
}

// Series is one quantity in a chart. Value reads it from a step of the time axis.
type Series[Step any] struct {
	Name, Class string
	Value       func(*Step) float64
}

// Scale sets the chart's upper edge to a round number, and returns the function
// from a value to its height on the page.
func (c *Chart) Scale(highest float64, label func(float64) string) func(float64) float64 {
	top := 1.0
	c.Empty = highest == 0
	if !c.Empty {
		unit := math.Pow(10, math.Floor(math.Log10(highest)))
		top = math.Ceil(highest/unit-1e-9) * unit
		c.Top = label(top)
	}
	return func(v float64) float64 { return 100 - 100*v/top }
}

// Bars adds the series to a chart as stacked bars, with the first series at the bottom. A value below
// zero draws nothing.
func Bars[Step any](c Chart, steps []Step, label func(float64) string, all ...Series[Step]) Chart {
	var highest float64
	for i := range steps {
		var stack float64
		for _, s := range all {
			stack += max(0, s.Value(&steps[i]))
		}
		highest = max(highest, stack)
	}
	y := c.Scale(highest, label)
	below := make([]float64, len(steps))
	for _, s := range all {
		var path strings.Builder
		for i := range steps {
			if v := s.Value(&steps[i]); v > 0 {
				fmt.Fprintf(&path, "M%d.1 %.2fV%.2fh.8V%.2fz", i, y(below[i]), y(below[i]+v), y(below[i]))
				below[i] += v
			}
		}
		c.Shapes = append(c.Shapes, Shape{Name: s.Name, Class: s.Class, Path: path.String()})
	}
	return c
}
