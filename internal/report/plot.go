package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/dredgehq/dredge/internal/plan"
)

// The plot's area, in the SVG's units.
const plotWidth, plotHeight = 640, 220

// A plot shows records against searches.
type plot struct {
	Line     string
	X, Y     []tick
	Expected float64 // the height of the site's stated size; negative if there is none
}

type tick struct {
	At    float64
	Value int
}

func newPlot(r Report) plot {
	if len(r.Progress) < 2 {
		return plot{}
	}
	last := r.Progress[len(r.Progress)-1]
	top := last.Records
	if r.Coverage.Expected != nil {
		top = max(top, *r.Coverage.Expected)
	}
	x := func(n int) float64 { return math.Round(10*plotWidth*float64(n)/float64(max(last.Searches, 1))) / 10 }
	y := func(n int) float64 { return math.Round(10*plotHeight*(1-float64(n)/float64(max(top, 1)))) / 10 }
	p := plot{X: ticks(last.Searches, x), Y: ticks(top, y), Expected: -1}
	if r.Coverage.Expected != nil {
		p.Expected = y(*r.Coverage.Expected)
	}
	var line strings.Builder
	for i, point := range append([]plan.Point{{}}, r.Progress...) {
		if i%(len(r.Progress)/plotWidth+1) == 0 || point == last {
			fmt.Fprintf(&line, "%g,%g ", x(point.Searches), y(point.Records))
		}
	}
	p.Line = line.String()
	return p
}

// ticks returns up to six round values from 0 to top.
func ticks(top int, place func(int) float64) (all []tick) {
	step := 1
	for i := 0; top/step > 5; i++ {
		step = step * [3]int{4, 5, 4}[i%3] / 2
	}
	for value := 0; value <= top; value += step {
		all = append(all, tick{place(value), value})
	}
	return all
}
