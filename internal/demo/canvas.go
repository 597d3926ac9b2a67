package demo

import (
	"image"
	"math"
	"math/rand/v2"
)

// A picture is 1 unit high and aspect units wide, whatever its size in pixels.
const aspect = 4.0 / 3

// picture draws a work. Every width gives the same design.
func picture(w *Work, width int) *image.RGBA {
	height := width * 3 / 4
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height)), float64(height)}
	k := &kinds[w.look.kind]
	r := rand.New(rand.NewPCG(w.look.seed, 0))
	p := k.palettes[w.look.palette]
	p.mid = p.mid.mix(p.accent, between(r, 0, .2))
	k.draw(c, r, w.look.motif, p)
	return c.img
}

type colour struct{ r, g, b float64 }

func hex(v uint32) colour { return colour{float64(v >> 16), float64(v >> 8 & 255), float64(v & 255)} }

// mix moves a colour towards another, by t held between 0 and 1.
func (c colour) mix(to colour, t float64) colour {
	switch {
	case t <= 0:
		return c
	case t >= 1:
		return to
	}
	return colour{c.r + (to.r-c.r)*t, c.g + (to.g-c.g)*t, c.b + (to.b-c.b)*t}
}

var black, white = hex(0), hex(0xffffff)

type canvas struct {
	img   *image.RGBA
	scale float64 // pixels a unit
}

// paint sets each pixel of a box to what brush makes of its place and its present colour.
func (c canvas) paint(left, top, right, bottom float64, brush func(x, y float64, under colour) colour) {
	box := image.Rect(int(left*c.scale), int(top*c.scale), int(right*c.scale)+1, int(bottom*c.scale)+1).Intersect(c.img.Rect)
	pixel := 1 / c.scale
	for py := box.Min.Y; py < box.Max.Y; py++ {
		for px := box.Min.X; px < box.Max.X; px++ {
			p := c.img.Pix[c.img.PixOffset(px, py):][:4]
			v := brush(float64(px)*pixel, float64(py)*pixel, colour{float64(p[0]), float64(p[1]), float64(p[2])})
			p[0], p[1], p[2], p[3] = uint8(v.r), uint8(v.g), uint8(v.b), 255
		}
	}
}

// cover is how much of a pixel lies in a shape, given how far inside the edge it is.
func (c canvas) cover(depth float64) float64 { return depth*c.scale + .5 }

// table computes f once a pixel along an axis, since brushes ask for the same values again and again.
func (c canvas) table(f func(float64) float64) func(float64) float64 {
	values := make([]float64, c.img.Rect.Dx())
	for i := range values {
		values[i] = f(float64(i) / c.scale)
	}
	return func(at float64) float64 { return values[int(at*c.scale+.5)] }
}

func between(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }

func frac(v float64) float64 { return v - math.Floor(v) }

func length(x, y float64) float64 { return math.Sqrt(x*x + y*y) }
