package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dredgehq/dredge/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"dredge": main}) }

// A site lists its works on one plain page, and counts the visits to each.
type site struct {
	url    string
	mu     sync.Mutex
	visits map[int]int
	total  int
	// before, if set, sees each visit to a work, with the count of all so far. It may answer in the work's place.
	before func(w http.ResponseWriter, work, total int) (answered bool)
}

const onePixel = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

const siteRecipe = `name: works
start: ${site}/
search: {total: .total}
results: {item: li, open: a}
record:
  id: number
  fields: {number: code, title: h1}
  images: img
`

func newSite(t *testing.T, size int) *site {
	s, mux := &site{visits: map[int]int{}}, http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<!doctype html><p class=total>%d works<ul>", size)
		for i := range size {
			fmt.Fprintf(w, `<li><a href="/work/%d">Work %[1]d</a>`, i)
		}
	})
	mux.HandleFunc("/work/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		s.mu.Lock()
		s.visits[n]++
		s.total++
		before, total := s.before, s.total
		s.mu.Unlock()
		if before == nil || !before(w, n, total) {
			fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><title>Work %d</title><h1>=Café %[1]d</h1><code>W%[1]d</code><img src="/picture/%[1]d.gif">`, n)
		}
	})
	mux.HandleFunc("/picture/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, onePixel) })
	mux.HandleFunc("/guarded", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "open-sesame" || r.Header.Get("X-Api-Key") != "k-81726354" || r.Header.Get("Cookie") != "visit=crumb-5647382" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "<!doctype html><p>The vault")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) intercept(before func(w http.ResponseWriter, work, total int) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

func (s *site) visited() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

func TestCommands(t *testing.T) {
	t.Parallel()

	chrome := testenv.Chrome(t)
	type siteKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			s := newSite(t, 5)
			env.Values[siteKey{}] = s
			env.Setenv("SITE", s.url)
			env.Setenv("CLOSED", testenv.FreeAddress(t))
			env.Setenv("DREDGE_CHROME", chrome)
			env.Setenv("HOME", os.Getenv("HOME")) // for the fonts of a set-up without root
			return os.WriteFile(env.WorkDir+"/works.yaml", []byte(siteRecipe), 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARG...: runs dredge and wants that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := fmt.Sprint(ts.Exec("dredge", args[1:]...)); got != "exit status "+args[0] {
					ts.Fatalf("dredge ended with %s, want exit status %s", got, args[0])
				}
			},
			// lose WORK: has the site answer 404 for that work; -1 for none.
			"lose": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Value(siteKey{}).(*site).intercept(func(w http.ResponseWriter, work, _ int) bool {
					if strconv.Itoa(work) == args[0] {
						http.Error(w, "<h1>Not here</h1><code>W9</code>", http.StatusNotFound)
					}
					return strconv.Itoa(work) == args[0]
				})
			},
			"unvisited": func(ts *testscript.TestScript, _ bool, _ []string) {
				if n := ts.Value(siteKey{}).(*site).visited(); n > 0 {
					ts.Fatalf("the site had %d visits", n)
				}
			},
			// expand FILE: fills in the environment's variables.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o644))
			},
		},
	})
}
