package demo

import (
	"bytes"
	"image/jpeg"
	"net/http"
	"sync"
	"time"
)

// pictureWidths are the sizes that each picture comes in, by file name. They are
// modest, so that a benchmark measures the harvester more than the museum.
var pictureWidths = map[string]int{"320.jpg": 320, "640.jpg": 640}

// easel serves pictures. It keeps the latest, since a harvester downloads
// a picture just after its browser has shown it.
type easel struct {
	mu     sync.Mutex
	latest [32]drawing
	next   int
}

type drawing struct {
	work  *Work
	width int
	jpeg  []byte
}

func (e *easel) serve(w http.ResponseWriter, r *http.Request, work *Work) {
	file := r.PathValue("file")
	width := pictureWidths[file]
	if width == 0 {
		notFound(w, r)
		return
	}
	data := e.recall(work, width)
	if data == nil {
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, picture(work, width), &jpeg.Options{Quality: 90}); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		data = encoded.Bytes()
		e.keep(drawing{work, width, data})
	}
	w.Header().Set("Cache-Control", "max-age=3600")
	http.ServeContent(w, r, file, time.Time{}, bytes.NewReader(data))
}

func (e *easel) recall(work *Work, width int) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, d := range e.latest {
		if d.work == work && d.width == width {
			return d.jpeg
		}
	}
	return nil
}

func (e *easel) keep(d drawing) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.latest[e.next] = d
	e.next = (e.next + 1) % len(e.latest)
}
