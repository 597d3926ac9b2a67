package demo

import (
	"math"
	"math/rand/v2"
)

// Motifs, in the order that kinds names them.
const (
	mountains, pineWoods      = 1, 2
	sailingBoats, risingSwell = 1, 2
)

// sky fills the picture down to the horizon, and returns how far across the sun stands.
func sky(c canvas, r *rand.Rand, p palette, horizon float64) float64 {
	sunX, sunY, radius := between(r, .25, 1.1), between(r, .16, .3), between(r, .04, .085)
	sun := p.light.mix(white, .6)
	c.paint(0, 0, aspect, horizon, func(x, y float64, _ colour) colour {
		d := length(x-sunX, y-sunY)
		return p.accent.mix(p.light, y/.55).mix(p.light, .55-d*1.5).mix(sun, c.cover(radius-d))
	})
	for range 3 + r.IntN(3) {
		cx, cy, w, h := between(r, 0, aspect), between(r, .08, .34), between(r, .15, .35), between(r, .012, .028)
		c.paint(cx-w, cy-h, cx+w, cy+h, func(x, y float64, under colour) colour {
			return under.mix(sun, .55*(1-length((x-cx)/w, (y-cy)/h)))
		})
	}
	return sunX
}

// ridge returns a skyline that strays from level by up to about twice height.
func ridge(c canvas, r *rand.Rand, level, height float64, jagged bool) func(float64) float64 {
	phase, pace := between(r, 0, 100), between(r, 2.4, 4.4)
	return c.table(func(x float64) float64 {
		y, size, rate := level, height, pace
		for range 6 {
			wave := math.Sin((x + phase) * rate)
			if jagged {
				y += size * (2*math.Abs(wave) - 1.3)
			} else {
				y += size * wave
				size *= .8
			}
			size, rate = size*.45, rate*2.13
		}
		return y
	})
}

func landscape(c canvas, r *rand.Rand, motif int, p palette) {
	sky(c, r, p, .7)
	const layers = 5
	for i := range layers {
		near := float64(i) / (layers - 1)
		level, height := .46+.42*near, .05
		if motif == mountains {
			height = .085 - .04*near
		}
		top := ridge(c, r, level, height, motif == mountains && i < 3)
		ink := p.light.mix(p.mid, .45+near*1.4).mix(p.shade, (near-.3)/.7)
		c.paint(0, level-.22, aspect, level+.24, func(x, y float64, under colour) colour {
			return under.mix(ink.mix(p.light, (y-level+.03)*1.7*(1-near)), c.cover(y-top(x)))
		})
		trees := 0
		if motif == pineWoods {
			trees = 60 - 11*i
		} else if i >= 3 {
			trees = 3
		}
		for range trees {
			x := between(r, 0, aspect-.01)
			pine(c, x, top(x)+.012, between(r, .7, 1.3)*(.035+.15*near*near), ink)
		}
	}
}

func pine(c canvas, at, foot, height float64, ink colour) {
	c.paint(at-height/3, foot-height, at+height/3, foot, func(x, y float64, under colour) colour {
		down := 1 - (foot-y)/height
		reach := height * down * (.15 + .11*frac(down*7))
		return under.mix(ink, c.cover(reach-math.Abs(x-at)))
	})
}

func seascape(c canvas, r *rand.Rand, motif int, p palette) {
	horizon := between(r, .5, .58)
	sunX := sky(c, r, p, horizon+.03)
	coast, haze := ridge(c, r, horizon-.02, .045, true), p.mid.mix(p.light, .45)
	c.paint(0, horizon-.14, aspect, horizon+.03, func(x, y float64, under colour) colour {
		return under.mix(haze, c.cover(y-coast(x)))
	})
	const rows = 13
	for i := range rows {
		near := float64(i) / (rows - 1)
		level := horizon + (.93-horizon)*near*(.45+.55*near)
		height, pace, phase := .002+.016*near, 42-30*near, between(r, 0, 9)
		if motif == risingSwell {
			height, pace = height*3.6, pace*.65
		}
		top := c.table(func(x float64) float64 {
			return level + height*(math.Abs(math.Sin(x*pace+phase))-.6+.5*math.Sin(x*5+phase))
		})
		water := p.mid.mix(p.light, .3-near).mix(p.shade, near*.85-.12*float64(i%2))
		c.paint(0, level-height*1.2, aspect, level+.13, func(x, y float64, under colour) colour {
			depth := y - top(x)
			lit := water.mix(p.light, (.5-math.Abs(x-sunX)*3)*(1-near)).mix(p.light, .22-depth*7)
			return under.mix(p.light.mix(lit, c.cover(depth-.001-.004*near)), c.cover(depth))
		})
		if i == 5 || motif == sailingBoats && (i == 2 || i == 7) {
			boat(c, .2+.9*frac(phase), level+.014, .04+.3*near, p)
		}
	}
	// The paper's margin.
	paper := hex(0xf4ecd9)
	c.paint(0, 0, aspect, 1, func(x, y float64, under colour) colour {
		if x > .05 && x < aspect-.05 && y > .05 && y < .95 {
			return under
		}
		inside := min(x, y, aspect-x, 1-y)
		return paper.mix(p.shade, c.cover(inside-.04)).mix(under, c.cover(inside-.044))
	})
}

func boat(c canvas, at, waterline, size float64, p palette) {
	c.paint(at-size/2, waterline-size, at+size/2, waterline, func(x, y float64, under colour) colour {
		across, up := (x-at)/size, (waterline-y)/size
		mainsail := min(across-.015, up-.2, .42*(1-up*up)-across)
		jib := min(-across-.015, up-.2, .45*(.9-up)+across)
		hull := min(.16-up, .3+up-math.Abs(across))
		return under.mix(p.light.mix(white, .6), c.cover(mainsail*size)).
			mix(hex(0xb5482f), c.cover(jib*size)).mix(p.shade, c.cover(hull*size))
	})
}
