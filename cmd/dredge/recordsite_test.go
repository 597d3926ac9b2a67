package main

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
)

const (
	galleryPassword = "s3cr3t-Pa55"
	galleryWorks    = 14 // odd ones are maps, even ones prints
	galleryPage     = 3
	// awkwardWords would break a recipe that took them for YAML or for a variable.
	awkwardWords = `${x}: "a" #b`
)

// galleryScript tells the test where on the screen an element is, as a person's eyes would.
// It also tries to put a click of its own into the recording.
const galleryScript = `
document.querySelector('#forged').click();
document.querySelector('#show')?.addEventListener('click', () => document.querySelector('#pw').type = 'text');
document.querySelector('dialog')?.close();
document.querySelector('dialog')?.showModal();
(async () => {
  for (let wanted = ''; ; await new Promise(done => setTimeout(done, 40))) {
    const box = wanted && document.visibilityState === 'visible' && document.querySelector('dredge-panel') && document.querySelector(wanted)?.getBoundingClientRect();
    const x = screenX + (outerWidth - innerWidth) / 2, y = screenY + outerHeight - innerHeight - (outerWidth - innerWidth) / 2;
    const seen = box && box.width ? {wanted, left: x + box.left, top: y + box.top, right: x + box.right, bottom: y + box.bottom} : {};
    wanted = await (await fetch('/eyes', {method: 'POST', body: JSON.stringify(seen)})).text();
  }
})();`

type sighting struct {
	Wanted                   string
	Left, Top, Right, Bottom float64
}

// A gallery has a log-in, a search form, paged hits that open in a modal dialog in a new tab, and a strict Content-Security-Policy.
type gallery struct {
	url    string
	wanted chan string
	seen   chan sighting

	recorded atomic.Bool
}

func newGallery(t *testing.T) *gallery {
	g, mux := &gallery{wanted: make(chan string, 1), seen: make(chan sighting, 1)}, http.NewServeMux()
	private := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a page reached a private server that was not allowed")
	}))
	t.Cleanup(private.Close)
	page := func(w http.ResponseWriter, format string, args ...any) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; connect-src 'self'; img-src *; require-trusted-types-for 'script'")
		fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><title>Gallery</title><nav><a href=/about>About</a> <a href=/search>Search</a> <button id=forged>Forged</button></nav>`+format, args...)
		// Only the recording needs eyes.
		if !g.recorded.Load() {
			fmt.Fprint(w, `<img hidden src=`+private.URL+`><script src=/eyes.js></script>`)
		}
	}
	gated := func(pattern string, serve http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("member"); err != nil {
				http.Redirect(w, r, "/", http.StatusSeeOther)
				return
			}
			serve(w, r)
		})
	}
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		page(w, `<form method=post action=/login><p><label>Member <input name=member></label>
			<p><label for=pw>Key word:</label> <input type=password id=pw name=k> <button type=button id=show>Show password</button><p><button>Log in</button></form>`)
	})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("member") == "ada" && r.FormValue("k") == galleryPassword {
			http.SetCookie(w, &http.Cookie{Name: "member", Value: "ada"})
		}
		http.Redirect(w, r, "/search", http.StatusSeeOther)
	})
	gated("/search", func(w http.ResponseWriter, _ *http.Request) {
		page(w, `<form action=/hits><p><label>Leave out <input name=not></label>
			<p><label>Kind <select name=kind><option value="">Any<option value=1>Maps<option value=0>Prints</select></label><p><button id=go>Search</button></form>`)
	})
	// Next stands in the bottom right corner, where the panel usually is.
	gated("/hits", func(w http.ResponseWriter, r *http.Request) {
		query, hits := r.URL.Query(), ""
		from, _ := strconv.Atoi(query.Get("from"))
		total := 0
		for n := 1; n <= galleryWorks && query.Get("not") == awkwardWords; n++ {
			if strconv.Itoa(n%2) != query.Get("kind") {
				continue
			}
			if total++; total > from && total <= from+galleryPage {
				hits += fmt.Sprintf(`<li class="hit css-1x9z"><h3><a target=_blank href=/work/%d>Work %[1]d</a></h3><a href=/maker/7>Maker</a>`, n)
			}
		}
		next := ""
		if query.Set("from", strconv.Itoa(from+galleryPage)); from+galleryPage < total {
			next = `<a id=n` + query.Get("from") + ` href="?` + html.EscapeString(query.Encode()) + `">Next</a>`
		}
		page(w, `<p><span class=count>%d works found</span><ul class=hits data-from=%d>%s</ul><table width=100%% height=420><tr><td align=right valign=bottom class=pager>%s</table>`, total, from, hits, next)
	})
	gated("/work/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		sometimes := ""
		if n%3 == 0 {
			sometimes = "<dt>Note<dd>Torn"
		}
		page(w, `<dialog open><h1>Work %d %s</h1><dl>%s<dt>Object number<dd><span id=v%[1]d>W-%[1]d</span></dl><img class=main width=200 height=120 src=/picture/%[1]d.gif></dialog>`,
			n, html.EscapeString(awkwardWords), sometimes)
	})
	mux.HandleFunc("/picture/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, onePixel) })
	mux.HandleFunc("/eyes.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, galleryScript)
	})
	mux.HandleFunc("POST /eyes", func(w http.ResponseWriter, r *http.Request) {
		var s sighting
		if json.NewDecoder(r.Body).Decode(&s) == nil && s.Wanted != "" {
			select {
			case g.seen <- s:
			default:
			}
		}
		select {
		case wanted := <-g.wanted:
			fmt.Fprint(w, wanted)
		default:
		}
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}
