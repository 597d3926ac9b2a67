package demo

import (
	"math"
	"math/rand/v2"
	"slices"
)

// ornaments give, for a place on a grid of unit cells, the distance from the heart
// of a figure, which reaches to about 1. They are in the order of the textile motifs.
var ornaments = []func(x, y float64) float64{
	func(x, y float64) float64 { // lozenges
		return 1.2 * (math.Abs(frac(x)-.5) + math.Abs(frac(y)-.5))
	},
	func(x, y float64) float64 { // fans, each row overlapping the one above
		for row := math.Floor(y*3) + 2; ; row-- {
			if d := length(frac(x+row/2)-.5, y-row/3) / .56; d < 1 || row < y*3-1 {
				return d
			}
		}
	},
	func(x, y float64) float64 { // rosettes
		x, y = frac(x)-.5, frac(y)-.5
		d := length(x, y) + 1e-9
		petal := 2 * x * y / (d * d)
		return d * (1.5 + 2.4*petal*petal*(1-petal*petal))
	},
	func(x, y float64) float64 { // chevrons
		return 2 * math.Abs(frac(y*.6+.6*math.Abs(frac(x)-.5))-.5)
	},
}

func textile(c canvas, r *rand.Rand, motif int, p palette) {
	inks := []colour{p.light, p.accent, p.mid, p.shade}
	r.Shuffle(len(inks), func(i, j int) { inks[i], inks[j] = inks[j], inks[i] })
	cells, rings, border := between(r, 2.6, 5), between(r, 5, 8), between(r, .05, .08)
	ornament, soften := ornaments[motif], c.scale/(cells*rings*2.2)
	thread := c.table(func(at float64) float64 { return .025 * (1 + math.Sin(at*620)) })
	c.paint(0, 0, aspect, 1, func(x, y float64, _ colour) colour {
		ring := ornament((x-aspect/2)*cells+.5, (y-.5)*cells+.5) * rings
		ink := inks[(int(ring)+3)%4].mix(inks[int(ring)%4], frac(ring)*soften)
		if x < .09 || y < .09 || x > aspect-.09 || y > .91 {
			inside := min(x, y, aspect-x, 1-y)
			ink = p.shade.mix(p.accent, c.cover(.005-math.Abs(inside-border/2))).
				mix(p.light, c.cover(inside-border+.006)).mix(ink, c.cover(inside-border))
		}
		return ink.mix(black, thread(x)+thread(y))
	})
}

// outlines are each ceramic motif's height, and its radii from lip to foot.
var outlines = []struct {
	height float64
	radii  [7]float64
}{
	{.74, [7]float64{.15, .07, .15, .25, .22, .14, .11}},
	{.62, [7]float64{.14, .23, .3, .31, .28, .22, .14}},
	{.76, [7]float64{.065, .04, .045, .1, .24, .25, .12}},
	{.42, [7]float64{.42, .4, .38, .34, .27, .14, .15}},
}

func vesselProportion(motif int) float64 {
	return 2 * slices.Max(outlines[motif].radii[:]) / outlines[motif].height
}

// spline is the Catmull-Rom curve through evenly spaced points, at t from 0 to 1.
func spline(points []float64, t float64) float64 {
	last := len(points) - 1
	t = min(max(t, 0), 1) * float64(last)
	i := int(t)
	t -= float64(i)
	a, b, c, d := points[max(i-1, 0)], points[i], points[min(i+1, last)], points[min(i+2, last)]
	return b + t*(c-a+t*(2*a-5*b+4*c-d+t*(3*(b-c)+d-a)))/2
}

func vessel(c canvas, r *rand.Rand, motif int, p palette) {
	const middle = aspect / 2
	shape := outlines[motif]
	girth := between(r, .9, 1.15)
	for i := range shape.radii {
		shape.radii[i] *= girth * between(r, .98, 1.02)
	}
	top, foot := .5-shape.height/2, .5+shape.height/2
	radius := c.table(func(y float64) float64 { return spline(shape.radii[:], (y-top)/shape.height) })

	wall := pick(r, []colour{hex(0xe9e2d5), hex(0xdcdedb), hex(0x4a4d52), hex(0xe6d8c8)})
	c.paint(0, 0, aspect, 1, func(x, y float64, _ colour) colour {
		shadow := 1 - length((x-middle-.06)/(shape.radii[6]+.17), (y-foot)/.04)
		table := min(max((y-foot+.12)*3, 0), .12)
		return wall.mix(black, .22*length(x-middle+.1, y-.4)-.04).mix(white, table).mix(black, .7*shadow)
	})

	ornament := pick(r, ornaments)
	body, slip := p.mid, p.light
	if r.IntN(3) == 0 {
		body, slip = slip, body
	}
	band, reach, cells := between(r, .5, .62), between(r, .11, .2), between(r, 1.6, 2.8)
	if shape.radii[0] > .3 {
		band -= .22 // a bowl is widest at its lip
	}
	c.paint(middle-.52, top, middle+.52, foot, func(x, y float64, under colour) colour {
		inside := radius(y) - math.Abs(x-middle)
		if inside < -.004 {
			return under
		}
		across := min(max((x-middle)/radius(y), -1), 1)
		facing := math.Sqrt(1 - across*across)
		// Level lines sag towards the viewer, as they do on a round thing seen from a little above.
		down := (y - top - .06*radius(y)*facing) / shape.height
		fromBand := (math.Abs(down-band) - reach) * shape.height
		glaze := body.mix(p.shade, (down-.6)*.6)
		if fromBand < 0 {
			ring := ornament(math.Asin(across)*cells, (down-band)*shape.height*cells*4+.5)
			glaze = slip.mix(p.shade.mix(p.mid, .4), (math.Abs(frac(ring*3)-.5)-.27)*c.scale/60+.5)
		}
		glaze = glaze.mix(p.shade, c.cover(.004-math.Abs(fromBand))).
			mix(p.accent, c.cover(.004-math.Abs(fromBand-.018))).
			mix(p.accent, c.cover(top+.014-y)).mix(hex(0x9a7b5a), c.cover(y-foot+.016))
		glaze = glaze.mix(black, .42*(1-facing)+.2*across).
			mix(white, (.42-math.Abs(across+.45)*1.7)*(1.1-down))
		return under.mix(glaze, c.cover(inside))
	})
}
