package pdfa

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// Making a reader or a writer costs more than most streams do.
var (
	inflaters sync.Pool
	buffers   = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	deflaters = sync.Pool{New: func() any {
		w, _ := zlib.NewWriterLevel(nil, 3)
		return w
	}}
)

var errTooLarge = errors.New("it unpacks to more than dredge will examine")

// inflate gives a stream's content, and charges it to the document's budget.
func (d *document) inflate(stream *value) (string, error) {
	if !stream.is(kindStream) {
		return "", errors.New("it is missing")
	}
	filter := d.at(stream, "/Filter")
	if filter == nil {
		if d.budget -= len(stream.text); d.budget < 0 {
			return "", errTooLarge
		}
		return stream.text, nil
	}
	if filter.String() != "/FlateDecode" || stream.get("/DecodeParms") != nil {
		return "", errors.New("it is packed in a way that dredge does not know")
	}
	var err error
	r, reused := inflaters.Get().(io.ReadCloser)
	if packed := strings.NewReader(stream.text); reused {
		err = r.(zlib.Resetter).Reset(packed, nil)
	} else {
		r, err = zlib.NewReader(packed)
	}
	if err != nil {
		return "", err
	}
	defer inflaters.Put(r)
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	limit := max(0, min(d.budget, maxInflated))
	_, err = buffer.ReadFrom(io.LimitReader(r, int64(limit)+1))
	d.budget -= buffer.Len()
	if buffer.Len() > limit {
		return "", errTooLarge
	}
	if buffer.Cap() <= 4<<20 {
		defer buffers.Put(buffer)
	}
	return buffer.String(), err
}

// fill replaces what a dictionary or stream holds with content, deflated.
func (v *value) fill(content []byte) {
	var packed strings.Builder
	w := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(w)
	w.Reset(&packed)
	// A Builder takes every write.
	_, _ = w.Write(content)
	_ = w.Close()
	v.kind, v.text = kindStream, packed.String()
	v.set("/Filter", name("/FlateDecode"))
}

// plainStream is for content too small to deflate, or that must stay readable.
func plainStream(dict, content string) value {
	v := literal(dict)
	v.kind, v.text = kindStream, content
	return v
}
