package demo

import (
	"embed"
	"encoding/json"
	"html/template"
	"io"
	"net/http"
)

// Recipe harvests the museum, given its address without a final slash as the variable "site".
//
//go:embed recipe.yaml
var Recipe string

//go:embed pages static
var files embed.FS

var pages = template.Must(template.ParseFS(files, "pages/*.html"))

// Handler serves the museum with the collection that Works(works) returns.
func Handler(works int) http.Handler { return Capped(works, 0) }

// Capped is like Handler, but a search shows only its first limit hits while
// stating its true total, and the form gains #number, "Number starts with".
// A limit of 0 is no limit.
func Capped(works, limit int) http.Handler {
	s := &site{works: Works(works), limit: limit, byNumber: map[string]*Work{}, recent: map[query][]*Work{}}
	for i := range s.works {
		s.byNumber[s.works[i].Number] = &s.works[i]
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.searchPage)
	mux.HandleFunc("GET /object/{number}", s.withWork(objectPage))
	mux.HandleFunc("GET /api/search", s.search)
	mux.HandleFunc("GET /api/object/{number}", s.withWork(func(w http.ResponseWriter, _ *http.Request, work *Work) {
		writeJSON(w, work)
	}))
	mux.HandleFunc("GET /picture/{number}/{file}", s.withWork(new(easel).serve))
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "static/robots.txt")
	})
	mux.HandleFunc("GET /static/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		http.ServeFileFS(w, r, files, r.URL.Path[1:])
	})
	mux.HandleFunc("GET /", notFound)
	return mux
}

type searchView struct {
	Size       int
	Capped     bool
	Types      []string
	Highlights []Work
}

func (s *site) searchPage(w http.ResponseWriter, _ *http.Request) {
	view := searchView{Size: len(s.works), Capped: s.limit > 0, Highlights: s.works[:min(len(kinds), len(s.works))]}
	for i := range kinds {
		view.Types = append(view.Types, kinds[i].name)
	}
	render(w, http.StatusOK, "search.html", view)
}

func objectPage(w http.ResponseWriter, _ *http.Request, work *Work) {
	render(w, http.StatusOK, "object.html", work.Number)
}

func notFound(w http.ResponseWriter, _ *http.Request) {
	render(w, http.StatusNotFound, "missing.html", nil)
}

// withWork looks up the work that a path names.
func (s *site) withWork(next func(http.ResponseWriter, *http.Request, *Work)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		work := s.byNumber[r.PathValue("number")]
		if work == nil {
			notFound(w, r)
			return
		}
		next(w, r, work)
	}
}

func render(w http.ResponseWriter, status int, page string, view any) {
	send(w, status, "text/html; charset=utf-8", func(body io.Writer) error {
		return pages.ExecuteTemplate(body, page, view)
	})
}

func writeJSON(w http.ResponseWriter, value any) {
	send(w, http.StatusOK, "application/json", func(body io.Writer) error {
		return json.NewEncoder(body).Encode(value)
	})
}

func send(w http.ResponseWriter, status int, contentType string, write func(io.Writer) error) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	if write(w) != nil {
		// Break the connection, so that half a body is not taken for a whole one.
		panic(http.ErrAbortHandler)
	}
}
