package demo

import "math/rand/v2"

// kind is a type of object: the words that describe it and the way to draw it.
type kind struct {
	name, prefix string
	title        string // a format, given the motif, a place and the palette's name
	motifs       []string
	palettes     []palette
	makers       []string
	media        []string
	height       int                     // typical, in millimetres
	proportion   func(motif int) float64 // width over height
	draw         func(c canvas, r *rand.Rand, motif int, p palette)
}

// palette is four colours that go together, from light to dark.
type palette struct {
	name                      string
	light, accent, mid, shade colour
}

var places = []string{
	"Lanternmouth", "Heronwater", "Sallowmere", "Gullhaven", "Thistlecombe", "Wrenfell",
	"Amberwick", "Otterstrand", "Larkhollow", "Mistlebury", "Curlew Reach", "Pilgrim’s Ferry",
}

var skies = []palette{
	{"Dawn", hex(0xfbe7cf), hex(0xf0a48c), hex(0x8f8fb0), hex(0x2f3352)},
	{"Noon", hex(0xf4f0da), hex(0x8fc1d4), hex(0x6c9f8a), hex(0x1e4038)},
	{"Sunset", hex(0xfcd98c), hex(0xdd6f47), hex(0x94485a), hex(0x2e1c33)},
	{"Moonlight", hex(0xb9cbd3), hex(0x24406b), hex(0x3f6188), hex(0x0d1830)},
	{"Autumn", hex(0xf7ebcb), hex(0xe3bd77), hex(0xb5713c), hex(0x40281e)},
	{"Winter", hex(0xf6f3ee), hex(0xb7c6d2), hex(0x7f9bab), hex(0x243846)},
}

var dyes = []palette{
	{"Indigo", hex(0xefe6d0), hex(0xd19c4c), hex(0x4d729a), hex(0x1c2c4e)},
	{"Madder", hex(0xf2e3c9), hex(0x35585c), hex(0xb5482f), hex(0x54201d)},
	{"Saffron", hex(0xf6ecd4), hex(0xa8442c), hex(0xdba338), hex(0x3b3a36)},
	{"Moss", hex(0xede8d0), hex(0xcd7f5a), hex(0x7b9163), hex(0x27402f)},
	{"Damson", hex(0xf1e2d6), hex(0xd4a257), hex(0x96586e), hex(0x3c2340)},
}

var glazes = []palette{
	{"Celadon", hex(0xe6efdf), hex(0xc9b98a), hex(0x93b8a2), hex(0x3d6657)},
	{"Cobalt", hex(0xf4f2ea), hex(0xa9c0dd), hex(0x3a62a8), hex(0x16285c)},
	{"Oxblood", hex(0xf0dfcf), hex(0xd8996b), hex(0xa6302c), hex(0x45121a)},
	{"Amber", hex(0xf8ebc8), hex(0xedc163), hex(0xcf8a2b), hex(0x5e3214)},
	{"Turquoise", hex(0xeaf2e8), hex(0xe0c37c), hex(0x35a3a6), hex(0x12474f)},
}

var kinds = []kind{
	{
		name: "Painting", prefix: "P", title: "%s near %s, %s",
		motifs: []string{"Hills", "Mountains", "Pine Woods"}, palettes: skies,
		makers: []string{"School", "Circle of Painters", "Academy"},
		media:  []string{"Oil on canvas", "Tempera on panel", "Gouache on board"},
		height: 620, proportion: fillsPicture, draw: landscape,
	},
	{
		name: "Ceramic", prefix: "C", title: "%[3]s %[1]s from %[2]s",
		motifs: []string{"Vase", "Jar", "Bottle", "Bowl"}, palettes: glazes,
		makers: []string{"Pottery", "Kilns", "Porcelain Works"},
		media:  []string{"Glazed stoneware", "Porcelain", "Tin-glazed earthenware"},
		height: 240, proportion: vesselProportion, draw: vessel,
	},
	{
		name: "Print", prefix: "R", title: "%s off %s, %s",
		motifs: []string{"Calm Water", "Sailing Boats", "Rising Swell"}, palettes: skies,
		makers: []string{"Press", "Print Workshop", "Guild of Engravers"},
		media:  []string{"Colour woodcut on paper", "Lithograph on paper", "Aquatint on paper"},
		height: 260, proportion: fillsPicture, draw: seascape,
	},
	{
		name: "Textile", prefix: "T", title: "%[2]s Cloth with %[3]s %[1]s",
		motifs: []string{"Lozenges", "Fans", "Rosettes", "Chevrons"}, palettes: dyes,
		makers: []string{"Weaving Room", "Dye Works", "Mill"},
		media:  []string{"Woven wool", "Block-printed cotton", "Silk and linen"},
		height: 900, proportion: fillsPicture, draw: textile,
	},
}

func fillsPicture(int) float64 { return aspect }
