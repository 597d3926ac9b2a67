package tiles_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dredgehq/dredge/internal/tiles"
)

const site = "https://museum.example"

func dzi(width, height, tile, overlap int) string {
	return fmt.Sprintf(`<Image TileSize="%d" Overlap="%d" Format="png"><Size Width="%d" Height="%d"/></Image>`, tile, overlap, width, height)
}

func parse(t *testing.T, text, path string) tiles.Description {
	t.Helper()
	d, err := tiles.Parse([]byte(text), site+path)
	if err != nil || !tiles.Resembles([]byte(text)[:min(len(text), 512)]) {
		t.Fatalf("%s is not recognised: %v", text, err)
	}
	return d
}

func TestLastTilesAddress(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="utf-16"?>` + dzi(1025, 300, 254, 1))
	const level0 = `"profile":"level0","width":600,"height":300,"tiles":[{"width":256,"scaleFactors":[1,2]}]}`
	for _, c := range []struct{ text, path, want string }{
		{"\ufeff\r\n" + dzi(1024, 300, 254, 1), "/a.dzi?key=1", "/a_files/10/4_1.png?key=1"},
		{wide, "/iip?DeepZoom=a.tif.dzi", "/iip?DeepZoom=a.tif_files/11/4_1.png"},
		{`{"Image":{"Url":"t/","Format":"jpg","TileSize":"256","Size":{"Width":"300","Height":1}}}`, "/d/a", "/d/t/9/1_0.jpg"},
		// Halved and rounded down, 4097 pixels make 5 tiers of 374 tiles. Rounded up, they make 6 of 409.
		{`<IMAGE_PROPERTIES WIDTH="4097" HEIGHT="4097" NUMTILES="374" TILESIZE="256"/>`, "/z/ImageProperties.xml", "/z/TileGroup1/4-16-16.jpg"},
		{`<IMAGE_PROPERTIES WIDTH="4097" HEIGHT="4097" NUMTILES="409" TILESIZE="256"/>`, "/z/ImageProperties.xml", "/z/TileGroup1/5-16-16.jpg"},
		{`{"type":"ImageService3",` + level0, "/i/info.json", "/i/512,256,88,44/88,44/0/default.jpg"},
		{`{"@id":"` + site + `/j",` + level0, "/about", "/j/512,256,88,44/88,/0/default.jpg"},
	} {
		g := parse(t, c.text, c.path).Picture.Grids[0]
		if got := g.At(g.Count().X*g.Count().Y - 1).URL; got != site+c.want {
			t.Errorf("%s: got %s, want %s", c.path, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		dzi(100_000, 100_000, 512, 0): "pixels are past the limit",
		dzi(1<<62, 1<<62, 512, 0):     "pixels are past the limit",
		dzi(5000, 5000, 2, 0):         "tiles are past the limit",
		dzi(9000, 9000, 9000, 0):      "limit of 4096 a side",
		dzi(500, 500, 0, 0):           "no size for its tiles",
		dzi(500, -1, 256, 0):          "no width and height",
		dzi(500, 500, 256, -1):        "overlap",
		`<Image><Size`:                "XML is damaged",
		`{"type":"Manifest"`:          "JSON is damaged",
		`{"type":"Manifest"}`:         "no picture",
		`{"type":"Collection"}`:       "collection",
		`{"error":"no"}`:              "no IIIF",
		`{"type":"ImageService3","width":9000,"height":9000,"maxWidth":2}`:    "tiles are past the limit",
		`{"type":"Manifest","items":[` + strings.Repeat("{},", 2000) + `{}]}`: "2001 canvases",
		strings.Repeat(`{"items":`, 100):                                      "nested",
	} {
		if _, err := tiles.Parse([]byte(text), site+"/a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

func TestRights(t *testing.T) {
	for _, member := range []string{`"rights":"cc0"`, `"license":["cc0"]`, `"license":{"@id":"cc0"}`} {
		if d := parse(t, `{`+member+`,"sequences":[{"canvases":[{"images":[{"resource":"/a.jpg"}]}]}]}`, "/m"); d.Rights != "cc0" {
			t.Errorf("%s gives %q", member, d.Rights)
		}
	}
}

func TestLinks(t *testing.T) {
	const manifest = "https://other.example/ark%2F1/manifest"
	state := `{"type":"Annotation","target":{"type":"Canvas","partOf":[{"id":"` + manifest + `","type":"Manifest"}]}}`
	for link, want := range map[string]string{
		"/v?manifest=" + manifest + "&canvas=1":                                                  manifest,
		"/v#?c=0&manifest=" + url.QueryEscape(manifest):                                          manifest,
		"/v?iiif-content=" + base64.RawURLEncoding.EncodeToString([]byte(url.PathEscape(state))): manifest,
		"/v/?manifest=m.json":   site + "/v/m.json",
		"/v?manifest=17":        "",
		"/v?manifest=file:///m": "",
	} {
		if got := tiles.ManifestOf(site + link); got != want {
			t.Errorf("%s names %q, want %q", link, got, want)
		}
	}
	for path, want := range map[string]string{
		"/i/a%3Ab/full/%21400%2C400/0/default.jpg?t=1": site + "/i/a%3Ab/info.json?t=1",
		"/iip?IIIF=a.tif/square/400,/0/native.jpg":     site + "/iip?IIIF=a.tif/info.json",
		"/photos/full/2020/0/default.jpg":              "",
	} {
		if got, _ := tiles.InfoOf(site + path); got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
}

func noise(random *rand.Rand, width, height int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range m.Pix {
		m.Pix[i] = byte(random.Uint32())
	}
	return m
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asPNG(m image.Image) []byte {
	var file bytes.Buffer
	must(0, png.Encode(&file, m))
	return file.Bytes()
}

func asJPEG(m image.Image) []byte {
	var file bytes.Buffer
	must(0, jpeg.Encode(&file, m, &jpeg.Options{Quality: 95}))
	return file.Bytes()
}

type band struct{ *bytes.Reader }

func (band) Close() error { return nil }

// stitch cuts a picture into Deep Zoom tiles and puts them together.
func stitch(t *testing.T, m *image.NRGBA, side, overlap int, encode func(image.Image) []byte) []byte {
	s := tiles.Stitcher{Grid: parse(t, dzi(m.Rect.Dx(), m.Rect.Dy(), side, overlap), "/a.dzi").Picture.Grids[0]}
	s.Fetch = func(tile tiles.Tile) (*tiles.Piece, error) {
		var level, x, y int
		must(fmt.Sscanf(tile.URL, site+"/a_files/%d/%d_%d.png", &level, &x, &y))
		return tile.Decode(encode(m.SubImage(image.Rect(x*side, y*side, (x+1)*side, (y+1)*side).Inset(-overlap))))
	}
	s.Hold = func(write func(io.Writer) error) (tiles.Band, error) {
		var held bytes.Buffer
		err := write(&held)
		return band{bytes.NewReader(held.Bytes())}, err
	}
	s.First = must(s.Fetch(s.Grid.At(0)))
	var out bytes.Buffer
	must(0, s.Write(&out))
	return out.Bytes()
}

func TestPNGTilesGiveEveryPixelBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		m, side, overlap := noise(random, 1+random.IntN(90), 1+random.IntN(90)), 10+random.IntN(50), random.IntN(4)
		got := must(png.Decode(bytes.NewReader(stitch(t, m, side, overlap, asPNG)))).(*image.NRGBA)
		if got.Rect != m.Rect || !bytes.Equal(got.Pix, m.Pix) {
			t.Fatalf("%v in tiles of %d with overlap %d differs", m.Rect, side, overlap)
		}
	}
}

func TestStripsEqualAJPEGCodedAtOnce(t *testing.T) {
	m := noise(rand.New(rand.NewPCG(3, 4)), 203, 301)
	const profile = "\xff\xe2\x00\x13ICC_PROFILE\x00\x01\x01rgb"
	decoded := image.NewRGBA(m.Rect)
	file := stitch(t, m, 70, 0, func(part image.Image) []byte {
		coded := asJPEG(part)
		tile := must(jpeg.Decode(bytes.NewReader(coded)))
		draw.Draw(decoded, part.Bounds(), tile, image.Point{}, draw.Src)
		return append([]byte("\xff\xd8"+profile), coded[2:]...)
	})
	got, want := must(jpeg.Decode(bytes.NewReader(file))), must(jpeg.Decode(bytes.NewReader(asJPEG(decoded))))
	for i := range 203 * 301 {
		if got.At(i%203, i/203) != want.At(i%203, i/203) {
			t.Fatalf("pixel %d,%d differs", i%203, i/203)
		}
	}
	if !bytes.Contains(file, []byte(profile)) {
		t.Error("the colour profile is lost")
	}
}

func TestTooWideForJPEG(t *testing.T) {
	m := image.NewNRGBA(image.Rect(0, 0, 65_501, 2))
	draw.Draw(m, m.Rect, image.White, image.Point{}, draw.Src)
	got := must(png.Decode(bytes.NewReader(stitch(t, m, 4096, 0, asJPEG))))
	if got.Bounds() != m.Rect || got.At(65_500, 1) != (color.RGBA{255, 255, 255, 255}) {
		t.Errorf("got %v, ending in %v", got.Bounds(), got.At(65_500, 1))
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	m := noise(rand.New(rand.NewPCG(5, 6)), 20, 20)
	check := func(file []byte) error {
		return tiles.CheckEnd(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
	}
	withThumbnail := append([]byte("\xff\xd8\xff\xe1\x00\x06\xff\xd8\xff\xd9"), asJPEG(m)[2:]...)
	for _, file := range [][]byte{withThumbnail, asPNG(m)} {
		for n := 8; n < len(file); n++ {
			if err := check(file[:n]); !errors.Is(err, tiles.ErrCutOff) {
				t.Fatalf("%q cut at %d of %d: %v", file[:4], n, len(file), err)
			}
		}
		if err := errors.Join(check(file), check(append(file, "trailer"...))); err != nil {
			t.Errorf("whole %q: %v", file[:4], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(dzi(600, 400, 254, 1))
	f.Add(`<IMAGE_PROPERTIES WIDTH="600" HEIGHT="400" NUMTILES="9" TILESIZE="256"/>`)
	f.Add(`{"type":"ImageService3","width":600,"height":400,"maxArea":9000,"sizes":[{"width":9}],"tiles":[{"width":64,"scaleFactors":[1,2]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := tiles.Parse([]byte(text), site+"/info.json"); err == nil && d.Picture != nil {
			for _, g := range d.Picture.Grids {
				if n := g.Count().X * g.Count().Y; n < 1 || n > 100_000 || g.At(n-1).URL == "" {
					t.Fatalf("a grid of %d tiles", n)
				}
			}
		}
	})
}
