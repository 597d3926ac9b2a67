package explore

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/internal/demo"
	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/internal/selector"
	"github.com/dredgehq/dredge/internal/testenv"
)

type site struct {
	*testing.T
	*http.ServeMux
	*Explorer
	url  string
	pool *browser.Pool
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, ServeMux: http.NewServeMux(), pool: browser.NewPool(browser.Options{Chrome: testenv.Chrome(t)})}
	server := httptest.NewServer(s.ServeMux)
	network, err := fetch.New(fetch.Policy{Allow: []string{server.Listener.Addr().String()}, Agent: "dredge"}, fetch.Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	s.url, s.Explorer = server.URL, New(Options{Browser: s.pool, Network: network, Say: func(line string) { t.Log(line) }})
	t.Cleanup(func() {
		s.Close()
		s.pool.Close()
		network.Close()
		server.Close()
	})
	return s
}

func (s *site) serve(pattern string, body func(*http.Request) string) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html><title>Site</title>", body(r))
	})
}

func (s *site) page(pattern, body string) {
	s.serve(pattern, func(*http.Request) string { return body })
}

func (s *site) find(paths ...string) (Way, error) {
	var examples []Example
	for _, path := range paths {
		examples = append(examples, Example{URL: s.url + path, Values: []string{"The Harbour", "Maria Brandt"}})
	}
	return s.Find(s.Context(), s.url+"/", examples)
}

var comments = regexp.MustCompile(`(?m) +# .*$`)

func asRecipe(sections string) (*recipe.Recipe, error) {
	return recipe.Bundle{File: "learned.yaml", Source: "name: x\nstart: http://museum.example/\n" + sections + "\nrecord: {fields: {title: h1}}\n"}.Recipe()
}

// want checks that the way is a valid part of a recipe and, without comments and layout, reads as given.
func (s *site) want(sections string, paths ...string) Way {
	s.Helper()
	way, err := s.find(paths...)
	if err != nil {
		s.Fatal(err)
	}
	if _, err := asRecipe(way.YAML); err != nil {
		s.Errorf("%v in\n%s", err, way.YAML)
	}
	if got := selector.Collapse(comments.ReplaceAllString(way.YAML, "")); got != selector.Collapse(sections) {
		s.Errorf("got  %s\nwant %s\nnotes: %q", got, selector.Collapse(sections), way.Notes)
	}
	return way
}

func rows(format string, from, to int) (text string) {
	for i := from; i < to; i++ {
		text += strings.ReplaceAll(format, "@", strconv.Itoa(i))
	}
	return text
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

const hit = `<li class="hit css-1x9f2k"><a href="/object/@">Work @</a></li>`

func TestLoad(t *testing.T) {
	s := newSite(t)
	s.page("/robots.txt", "\nUser-agent: *\nDisallow: /closed")
	s.page("/plain", "<h1>Plain</h1>")
	s.page("/closed", "<h1>Closed</h1>")
	s.page("/app", `<h1>Loading…</h1><script>setTimeout(() => document.querySelector('h1').textContent = location.hash, 200)</script>`)
	for _, c := range [][2]string{{"/plain", "Plain"}, {"/closed", "robots.txt closes"}, {"/gone", "404"}, {"/app#/1", "#/1"}, {"/app#/2", "#/2"}} {
		doc, err := s.Load(t.Context(), s.url+c[0])
		if err == nil && selector.Text(doc.Root) != c[1] || err != nil && (c[1][0] == '#' || !strings.Contains(err.Error(), c[1])) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
		if started := s.pool.Version() != ""; started != strings.HasPrefix(c[0], "/app") {
			t.Errorf("after %s, Chrome has started: %t", c[0], started)
		}
	}
}

func TestLevelsOfLinksPastAShortCutAndShortLists(t *testing.T) {
	s := newSite(t)
	const menu = `<div class=menu><a href="/">Home</a> <a href="/about">About</a></div>`
	s.page("/{$}", menu+`<p>Artist of the month: <a href="/artist/brandt/">Maria Brandt</a></p>
		<div class=az><a href="/index/a">A</a> <a href="/index/b">B</a> <a href="/index/c">C</a></div>`)
	s.serve("/index/{letter}", func(r *http.Request) string {
		letter := r.PathValue("letter")
		return menu + `<ul class=names>` + rows(`<li><a href="/artist/`+letter+`x@/">Someone</a>`, 0, 6) + `<li><a href="/artist/` + letter + `randt/">Brandt</a></ul>`
	})
	s.serve("/artist/{name}/{$}", func(r *http.Request) string {
		from, next := 10*number(r, "page"), ""
		if r.PathValue("name") == "cx4" && from == 0 {
			next = `<a href="?page=1">Next page</a>`
		}
		return menu + `<table class=works><tr><th>Title` + rows(`<tr><td><a href="w@.html">Work</a><td>1850`, from, from+3) + "</table>" + next
	})
	way := s.want("browse: - .az a - .names a results: item: .works tr open: a next: text=Next page", "/artist/brandt/w0.html", "/artist/brandt/w1.html")
	if len(way.Records) != maxRecords || s.pool.Version() != "" {
		t.Errorf("%d records, Chrome %q", len(way.Records), s.pool.Version())
	}
}

func TestStartPageWithPageNumbersOnly(t *testing.T) {
	s := newSite(t)
	s.serve("/{$}", func(r *http.Request) string {
		at := max(1, number(r, "p"))
		pages := rows(`<a href="?p=@">@</a> `, 1, at) + rows(`<b>@</b> `, at, at+1) + rows(`<a href="?p=@">@</a> `, at+1, 4)
		return `<p class=found>15 objects found</p><ul>` + rows(hit, at*5, at*5+5) + `</ul><p class=pages>` + pages
	})
	s.want("search: total: .found results: item: .hit open: a next: .pages b + a", "/object/5", "/object/17")
}

func TestStartPageWithAMoreButton(t *testing.T) {
	s := newSite(t)
	s.page("/{$}", `<ul>`+rows(hit, 0, 5)+`</ul><button onclick="this.previousSibling.innerHTML += rest.innerHTML; this.remove()">Load more</button>
		<template id=rest>`+rows(hit, 5, 9)+`</template>`)
	s.want("results: item: .hit open: a more: text=Load more", "/object/1", "/object/7")
}

func TestCappedMuseum(t *testing.T) {
	s := newSite(t)
	s.Handle("/", demo.Capped(100, 36))
	works := demo.Works(100)
	way, err := s.find("/object/"+works[0].Number, "/object/"+works[50].Number)
	if err != nil {
		t.Fatal(err)
	}
	got := selector.Collapse(comments.ReplaceAllString(way.YAML, ""))
	for _, want := range []string{
		`{field: "#type", split: option} - {from: "#from", to: "#to", split: 1000..`, `{field: "#number", split: prefix}`,
		`submit: "#go" total: "#total" expect: "#size" cap: 36 results: item: .card open: a next: "a[rel=next]" empty: "#nothing"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}

func TestWildcardInAShadowRootBehindConsentWithRecycledRows(t *testing.T) {
	s := newSite(t)
	s.page("/{$}", `<div id=ask style="position:fixed;inset:0;background:#fff">We use cookies. <button>Accept all</button> <button>Reject all</button></div>
<div id=host></div><p id=count></p><div id=pane style="height:200px;overflow:auto"><ul style="height:1200px;position:relative;margin:0"></ul></div><script>
ask.onclick = () => { localStorage.asked = 1; ask.remove() };
if (localStorage.asked) ask.remove();
const root = host.attachShadow({mode: 'open'});
root.innerHTML = '<input aria-label=Title placeholder="Use % for all"><button>Search</button>';
const draw = () => pane.firstChild.innerHTML = [0, 1, 2, 3, 4, 5].map(i => i + Math.floor(pane.scrollTop / 40)).filter(i => i < 30)
  .map(i => '<li class=hit style="position:absolute;top:' + i * 40 + 'px"><a href="#/object/' + i + '">Work</a>').join('');
root.lastChild.onclick = () => {
  if (root.firstChild.value !== '%') return count.textContent = 'No results';
  count.textContent = '30 results'; pane.onscroll = draw; draw();
};</script>`)
	s.want(`session: steps: - click: text=Reject all optional: true
		search: inputs: - {field: label=Title, value: "%"} submit: text=Search total: "#count"
		results: item: .hit open: a scroll: true empty: text=No results`, "/#/object/3", "/#/object/21")
}

func TestMenuInAFrameALinkAwayBehindConditions(t *testing.T) {
	s := newSite(t)
	s.serve("/{$}", func(r *http.Request) string {
		if _, err := r.Cookie("agreed"); err != nil {
			return `<h1>Terms of use</h1><form method=post action=/agree><label><input type=checkbox name=ok required> I have read them</label><button>Continue</button></form>`
		}
		return `<a href="/db">Search the collection</a>`
	})
	s.HandleFunc("POST /agree", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "agreed", Value: "1"})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	s.page("/db", `<iframe src=/form></iframe>`)
	s.page("/form", `<form method=post action=/hits><select name=kind><option value="">Choose<option>Oil<option>Ink<option>Wax</select>
		<select name=sort><option>Title<option>Date</select><input type=submit value=Search></form>`)
	s.serve("/hits", func(r *http.Request) string {
		if from, ok := map[string]int{"Oil": 0, "Ink": 3}[r.FormValue("kind")]; ok {
			return `<p>Showing 1 to 3 of 3</p><ul>` + rows(hit, from, from+3) + `</ul>`
		}
		return `<p>Nothing matches your search.</p>`
	})
	way := s.want(`session: steps: - set: {field: "[name=ok]", value: true} optional: true - click: text=Continue optional: true
		search: inputs: - {field: "[name=kind]", each: option} submit: text=Search total: 'p:contains("Showing")'
		results: item: .hit open: a empty: text=Nothing matches your search.`, "/object/1", "/object/4")
	if way.Start != s.url+"/db" {
		t.Errorf("Start = %s", way.Start)
	}
}

func TestKeywordsAreTheLastResort(t *testing.T) {
	s := newSite(t)
	s.page("/{$}", `<p id=size>900 objects online</p><form action=/s><input name=q></form>`)
	s.serve("/s", func(r *http.Request) string {
		if r.FormValue("q") == "harbour" {
			return `<p id=hits>4 matches</p><ul>` + rows(hit, 0, 4) + `</ul>`
		}
		return `<p class=none>No matches</p>`
	})
	s.want(`search: inputs: - {field: "[name=q]", split: keyword, seeds: [harbour, brandt]} total: "#hits" expect: "#size"
		results: item: .hit open: a empty: .none`, "/object/1", "/object/2")
}

func TestOtherFormsAreNeverSent(t *testing.T) {
	s := newSite(t)
	var sent atomic.Int32
	s.page("/{$}", `<a href="/collection">Search the collection</a><p>Terms and conditions apply. We use cookies.</p>
		<form action=/sent/1 method=post><input name=name><textarea name=text></textarea><button>Continue</button></form>
		<form action=/sent/2><input name=q><input type=password name=p><button>Search</button></form>
		<form action=/sent/3><input name=address placeholder="Your e-mail"><button>OK</button></form>
		<form action=/sent/4 method=post><input name=a><button>Go</button></form>
		<form action=/sent/5><select name=size><option>S<option>L</select><button>Add to basket</button></form>
		<form action=/sent/6 id=contact-form><input name=research><button>Find out more</button></form>
		<form action=/sent/7 method=post><input type=file name=f><input name=q><button>Search by picture</button></form>`)
	s.page("/collection", `<div><input placeholder=Name><button onclick="fetch('/sent/8')">Join</button></div><script></script>`)
	s.HandleFunc("/sent/", func(_ http.ResponseWriter, r *http.Request) { sent.Add(1); t.Log(r.URL) })
	_, err := s.find("/object/1")
	if err == nil || !strings.Contains(err.Error(), "were not sent") || !strings.Contains(err.Error(), "the links from") {
		t.Errorf("Find = %v, want an account of what was tried", err)
	}
	if sent.Load() != 0 {
		t.Errorf("%d forms were sent", sent.Load())
	}
}

func TestASitesTextStaysText(t *testing.T) {
	for _, text := range []string{"${secret.KEY}", "$${a}", "a: b # c", `"x'}, y`, "a\nstart: b", "*", "null", `\`, "a\u2028b\u0085", "- a", `"${a}"`} {
		r, err := asRecipe("search:\n  inputs:\n" + commented("    - {field: a, value: "+scalar(text)+"}", fmt.Sprintf("%q", text)))
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if got, err := r.Search.Inputs[0].Value.Reveal(func(string) (string, bool) { return "", false }); got != text {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
}

func TestShapes(t *testing.T) {
	for _, c := range []struct{ examples, fit, unfit string }{
		{"/object/12 /object/57", "/object/9?from=list", "/artist/9"},
		{"/artist/brandt/N1.html /artist/brandt/N2.html", "/artist/monet/T7.html", "/artist/monet/index.html"},
		{"/show.php?type=work&id=1 /show.php?id=2&type=work&q=x", "/show.php?id=3&type=work", "/show.php?id=3&type=person"},
		{"/#/object/A1", "/#/object/B2", "/#/search"},
		{"/works/sunset", "/works/dawn", "/people/dawn"},
	} {
		const origin = "http://museum.example"
		shapes := shapesOf(strings.Fields(strings.ReplaceAll(" "+c.examples, " ", " "+origin)), map[string]bool{"brandt": true})
		if len(shapes) != 1 || !shapes[0].fits(parseAddress(origin+c.fit)) || shapes[0].fits(parseAddress(origin+c.unfit)) {
			t.Errorf("%s gave %+v", c.examples, shapes)
		}
	}
}

func TestHitsThatOnlyAClickOpens(t *testing.T) {
	s := newSite(t)
	s.page("/{$}", `<form action=/s><input name=q><button>Search</button></form>`)
	s.page("/s", `<script></script><p class=count>4 results</p>`+rows(`<div class=card onclick="location = '/object/@'"><h3>Work @</h3><button>Buy a print</button></div>`, 0, 4))
	s.page("/object/", "<h1>Work</h1>")
	s.want(`search: submit: text=Search total: .count results: item: .card open: "h2, h3, h4"`, "/object/1", "/object/2")
}

func TestItemsHoldOneHitEach(t *testing.T) {
	for layout, want := range map[string]string{
		`<div id=all>` + rows(`<span><a href="/object/@">Work</a></span>`, 0, 3) + `</div><a href="/about">About</a>`:          `item: "#all a" open: a`,
		`<table id=all><tr>` + rows(`<td><a href="/object/@">Work</a>`, 0, 3) + `<tr><td><a href="/object/3">Work</a></table>`: `item: "#all td" open: a`,
		`<ul>` + rows(`<li class=hit><a href="/person/@">Maker</a> <a href="/object/@">Work</a>`, 0, 3) + `</ul>`:              `item: .hit open: 'a[href*="object/"]'`,
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.page("/{$}", layout)
			s.want("results: "+want, "/object/1", "/object/2")
		})
	}
}
