package dashboard

import (
	"fmt"
	"math"
	"strings"
)

// chart is drawn in a box of Width steps by 100, which CSS stretches to fit.
type chart struct {
	Title, Figure, Caption string
	// Top labels the upper edge, and Times the left, middle and right.
	Top    string
	Times  [3]string
	Width  int
	Shapes []shape
	Empty  bool
}

// shape is one series. Class gives it its colour.
type shape struct {
	Name, Class, Path string
	Line              bool
}

type series[Step any] struct {
	name, class string
	value       func(*Step) float64
}

// scale sets the chart's upper edge to a round number, and returns the function
// from a value to its height on the page.
func (c *chart) scale(highest float64, label func(float64) string) func(float64) float64 {
	top := 1.0
	if c.Empty = highest == 0; !c.Empty {
		unit := math.Pow(10, math.Floor(math.Log10(highest)))
		top = math.Ceil(highest/unit-1e-9) * unit
		c.Top = label(top)
	}
	return func(v float64) float64 { return 100 - 100*v/top }
}

// bars stacks the series, the first at the bottom.
func bars[Step any](c chart, steps []Step, label func(float64) string, all ...series[Step]) chart {
	var highest float64
	for i := range steps {
		var stack float64
		for _, s := range all {
			stack += s.value(&steps[i])
		}
		highest = max(highest, stack)
	}
	y, below := c.scale(highest, label), make([]float64, len(steps))
	for _, s := range all {
		var path strings.Builder
		for i := range steps {
			if v := s.value(&steps[i]); v > 0 {
				fmt.Fprintf(&path, "M%d.1 %.2fV%.2fh.8V%.2fz", i, y(below[i]), y(below[i]+v), y(below[i]))
				below[i] += v
			}
		}
		c.Shapes = append(c.Shapes, shape{Name: s.name, Class: s.class, Path: path.String()})
	}
	return c
}
