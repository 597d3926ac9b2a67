package tiles

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	"io"

	"golang.org/x/image/draw"

	// The formats of tiles, besides JPEG.
	_ "image/png"

	_ "golang.org/x/image/webp"
)

// A Tile is one request's part of a picture.
type Tile struct {
	URL string

	own, covers image.Rectangle // in the picture, without and with the overlap
	padded      image.Point
	rounded     bool
}

// A SizeError is a tile that is not as large as its place in the picture.
type SizeError struct{ Got, Want image.Point }

func (e *SizeError) Error() string {
	return fmt.Sprintf("it has %s pixels instead of %s", Dimensions(e.Got), Dimensions(e.Want))
}

// A Piece is a tile's pixels.
type Piece struct {
	pixels  image.Image
	part    image.Rectangle // of pixels, without overlap and padding
	jpeg    bool
	profile []byte
}

// Decode reads a tile's file, and checks that it is whole and of the right size.
func (t Tile) Decode(file []byte) (*Piece, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("it is no picture that dredge can read: %w", err)
	}
	got, want := image.Pt(config.Width, config.Height), t.covers.Size()
	fits := (got.X == want.X || got.X == t.padded.X) && (got.Y == want.Y || got.Y == t.padded.Y)
	if off := got.Sub(want); !fits && (!t.rounded || max(off.X, -off.X, off.Y, -off.Y) > 1) {
		return nil, &SizeError{Got: got, Want: want}
	}
	pixels, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if bounds := pixels.Bounds(); bounds != (image.Rectangle{Max: got}) {
		return nil, &SizeError{Got: bounds.Size(), Want: want}
	}
	p := &Piece{pixels: pixels, part: t.own.Sub(t.covers.Min), jpeg: format == "jpeg"}
	// A profile for grey or for inks does not describe the colours that are written.
	if _, colour := pixels.(*image.YCbCr); colour && p.jpeg {
		p.profile = profileSegments(file)
	}
	if !fits {
		scaled := image.NewNRGBA(image.Rectangle{Max: want})
		draw.NearestNeighbor.Scale(scaled, scaled.Rect, pixels, pixels.Bounds(), draw.Src, nil)
		p.pixels = scaled
	}
	return p, nil
}

// writeRows writes the piece as rows of red, green, blue and alpha, not premultiplied.
func (p *Piece) writeRows(w io.Writer) error {
	line := image.NewNRGBA(image.Rect(0, 0, p.part.Dx(), 1))
	var target draw.Image = line
	// Without transparency the two layouts are one, and only RGBA has fast conversions.
	if o, ok := p.pixels.(interface{ Opaque() bool }); ok && o.Opaque() {
		target = &image.RGBA{Pix: line.Pix, Stride: line.Stride, Rect: line.Rect}
	}
	for y := p.part.Min.Y; y < p.part.Max.Y; y++ {
		if same, ok := p.pixels.(*image.NRGBA); ok {
			copy(line.Pix, same.Pix[same.PixOffset(p.part.Min.X, y):])
		} else {
			draw.Draw(target, line.Rect, p.pixels, image.Pt(p.part.Min.X, y), draw.Src)
		}
		if _, err := w.Write(line.Pix); err != nil {
			return err
		}
	}
	return nil
}

// A Band is the pixels of one row of tiles, held outside memory.
type Band interface {
	io.ReaderAt
	io.Closer
}

// A Stitcher puts a grid together. Its memory is one tile and 16 lines of the picture.
type Stitcher struct {
	Grid Grid
	// First is the grid's first tile, which decides the format.
	First *Piece
	// Fetch gets each further tile, in reading order and one at a time.
	Fetch func(Tile) (*Piece, error)
	// Hold keeps what write produces.
	Hold func(write func(io.Writer) error) (Band, error)
}

// Type returns the media type of what Write writes.
func (s Stitcher) Type() string {
	if s.First.jpeg && max(s.Grid.Size.X, s.Grid.Size.Y) <= maxJPEGSide {
		return "image/jpeg"
	}
	return "image/png"
}

// Write writes the picture. Errors of Fetch and Hold come back unchanged.
func (s Stitcher) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	lines := &strip{pixels: image.NewRGBA(image.Rect(0, 0, s.Grid.Size.X, stripHeight)), left: s.Grid.Size.Y}
	if s.Type() == "image/jpeg" {
		lines.encoder = &jpegEncoder{out: out, size: s.Grid.Size, profile: s.First.profile}
	} else {
		lines.encoder = newPNGEncoder(out, s.Grid.Size, !s.First.jpeg)
	}
	for row := range s.Grid.Count().Y {
		band, err := s.Hold(func(w io.Writer) error { return s.fetchRow(w, row) })
		if err != nil {
			return err
		}
		err = lines.add(band, s.Grid.Tile.X, min(s.Grid.Tile.Y, lines.left))
		if _ = band.Close(); err != nil {
			return err
		}
	}
	if err := lines.encoder.finish(); err != nil {
		return err
	}
	return out.Flush()
}

func (s Stitcher) fetchRow(w io.Writer, row int) (err error) {
	out, columns := bufio.NewWriterSize(w, 256<<10), s.Grid.Count().X
	for index := row * columns; index < (row+1)*columns; index++ {
		piece := s.First
		if index > 0 {
			if piece, err = s.Fetch(s.Grid.At(index)); err != nil {
				return err
			}
		}
		if err := piece.writeRows(out); err != nil {
			return err
		}
	}
	return out.Flush()
}

// A strip gathers lines of the whole width for an encoder, across the borders of bands.
type strip struct {
	encoder      encoder
	pixels       *image.RGBA
	filled, left int
	block        []byte
}

// add takes in a band, in which the tiles lie one after another.
func (s *strip) add(band Band, tileWidth, height int) error {
	width := s.pixels.Rect.Dx()
	if s.block == nil {
		s.block = make([]byte, 4*min(tileWidth, width)*stripHeight)
	}
	for y := 0; y < height; {
		lines := min(stripHeight-s.filled, height-y)
		for x := 0; x < width; x += tileWidth {
			stride := 4 * min(tileWidth, width-x)
			block := s.block[:stride*lines]
			if n, err := band.ReadAt(block, 4*int64(x)*int64(height)+int64(y*stride)); n < len(block) {
				return fmt.Errorf("read back a row of tiles: %w", err)
			}
			for line := range lines {
				copy(s.pixels.Pix[s.pixels.PixOffset(x, s.filled+line):], block[line*stride:][:stride])
			}
		}
		y, s.filled, s.left = y+lines, s.filled+lines, s.left-lines
		if s.filled == stripHeight || s.left == 0 {
			s.pixels.Rect.Max.Y, s.filled = s.filled, 0
			if err := s.encoder.encode(s.pixels); err != nil {
				return err
			}
		}
	}
	return nil
}
