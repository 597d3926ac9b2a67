package demo

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

const (
	pageSize       = 12
	recentSearches = 64
)

type site struct {
	works    []Work
	byNumber map[string]*Work
	limit    int

	mu sync.Mutex
	// recent spares a large collection from being scanned again for each page of a search.
	recent map[query][]*Work
}

// query is a filled-in form. Zero values match everything.
type query struct {
	keywords, kind, prefix string
	byYear                 bool
	from, to               int
}

type results struct {
	Total int     `json:"total"`
	Shown int     `json:"shown"` // over all pages
	Page  int     `json:"page"`
	Pages int     `json:"pages"`
	Works []*Work `json:"works"`
}

func (s *site) search(w http.ResponseWriter, r *http.Request) {
	q, page, err := parseForm(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	hits := s.find(q)
	total := len(hits)
	if s.limit > 0 {
		hits = hits[:min(total, s.limit)]
	}
	first := min((page-1)*pageSize, len(hits))
	writeJSON(w, results{
		Total: total, Shown: len(hits),
		Page: page, Pages: (len(hits) + pageSize - 1) / pageSize,
		Works: hits[first:min(first+pageSize, len(hits))],
	})
}

func parseForm(form url.Values) (q query, page int, err error) {
	q = query{
		keywords: strings.ToLower(form.Get("q")),
		kind:     form.Get("type"),
		prefix:   strings.ToUpper(strings.TrimSpace(form.Get("number"))),
		byYear:   form.Get("from") != "" || form.Get("to") != "",
		to:       9999,
	}
	page = 1
	for _, field := range []struct {
		name  string
		value *int
	}{{"from", &q.from}, {"to", &q.to}, {"page", &page}} {
		text := form.Get(field.name)
		if text == "" {
			continue
		}
		n, err := strconv.ParseInt(text, 10, 16)
		if err != nil {
			return q, 0, fmt.Errorf("%q must be a whole number of up to four digits, not %q", field.name, text)
		}
		*field.value = int(n)
	}
	return q, max(page, 1), nil
}

func (s *site) find(q query) []*Work {
	s.mu.Lock()
	defer s.mu.Unlock()
	if hits, ok := s.recent[q]; ok {
		return hits
	}
	hits, words := []*Work{}, strings.Fields(q.keywords)
	for i := range s.works {
		if w := &s.works[i]; q.admits(w) && mentions(w, words) {
			hits = append(hits, w)
		}
	}
	if len(s.recent) == recentSearches {
		clear(s.recent)
	}
	s.recent[q] = hits
	return hits
}

func (q query) admits(w *Work) bool {
	// As on real sites, no range of years finds an undated work.
	if q.byYear && (w.Year == 0 || w.Year < q.from || w.Year > q.to) {
		return false
	}
	return (q.kind == "" || q.kind == w.Type) && strings.HasPrefix(w.Number, q.prefix)
}

func mentions(w *Work, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{w.Number, w.Title, w.Maker, w.Medium, w.Type}, " "))
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
