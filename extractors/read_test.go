package extractors

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dredgehq/dredge/internal/selector"
)

const site = "http://museum.example"

func parse(t testing.TB, markup string) *Document {
	t.Helper()
	doc, err := Parse([]byte(markup), "text/html", site+"/works/N01.html")
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func compile(t testing.TB, fields ...Field) *Rules {
	t.Helper()
	rules, err := Compile(fields)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func read(t testing.TB, markup string, fields ...Field) Reading {
	t.Helper()
	return compile(t, fields...).Read(Source{Page: parse(t, markup)})
}

func find(t testing.TB, doc *Document, source string) *html.Node {
	t.Helper()
	s, err := selector.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return s.First(doc.Root)
}

// asJSON also checks that the values survive the journey.
func asJSON(t testing.TB, values Values) string {
	t.Helper()
	data, err := values.MarshalJSON()
	var back Values
	if err = errors.Join(err, json.Unmarshal(data, &back)); err != nil || back == nil || !back.Equal(values) {
		t.Fatalf("%s reads back as %v, %v", data, back, err)
	}
	return string(data)
}

const record = `<meta name=DC.Title content=" Sea &amp; sky"><script type="application/ld+json">{"@graph": [
{"@type": "WebSite", "name": "Museum"}, {"@id": "#ann", "@type": "Person", "name": "Ann"},
{"@type": "Painting", "name": "Sea", "width": 12.50, "creator": [{"@id": "#ann"}, {"name": "Bo"}]}]}</script>
<h1>Sea<br>&amp; sky</h1><h2></h2><h2>Related</h2><p class=tags>sea; ; sky</p>
<p class=maker><b>Ann</b> <i>painter</i><p class=maker><b>Bo</b><p class=maker>
<dl><dt>Place<dd><a href=../places/1>Hull</a> <i>port</i></dl><div id=frame><b>Place:</b> Leeds</div>`

func TestEveryKey(t *testing.T) {
	maker := []Field{{Name: "name", Select: "b"}, {Name: "role", Select: "i", Default: new("maker")}}
	for _, c := range []struct {
		field Field
		want  string
	}{
		{Field{Select: "h1"}, `"Sea & sky"`},
		{Field{Select: "h2"}, ``},
		{Field{Select: "h2", All: true}, `["Related"]`},
		{Field{Select: "h3", Default: new("none")}, `"none"`},
		{Field{Select: "a", Attr: "href"}, `"` + site + `/places/1"`},
		{Field{Select: "xpath=//a/@href"}, `"` + site + `/places/1"`},
		{Field{Label: "Place", Attr: "href"}, `"` + site + `/places/1"`},
		{Field{Label: "Place", Select: "#frame"}, `"Leeds"`},
		{Field{Label: "Place", Fields: []Field{{Name: "kind", Select: "i"}}}, `{"kind":"port"}`},
		{Field{Select: ".tags", Split: ";"}, `["sea","sky"]`},
		{Field{Select: "p", Match: `(Z)|B(\w)`}, `"o"`},
		{Field{Select: ".tags", Match: `s\w+`, All: true}, `["sea","sky"]`},
		{Field{Select: "h1", Replace: &Replace{`(\w+) & (\w+)`, `$2s, \1 $$`}}, `"skys, Sea $"`},
		{Field{From: "url", Match: `(\w+)\.html$`}, `"N01"`},
		{Field{Value: new("x")}, `"x"`},
		{Field{Meta: "dc.title"}, `"Sea & sky"`},
		{Field{Meta: "name"}, `"Sea"`},
		{Field{Meta: "WebSite.name"}, `"Museum"`},
		{Field{Meta: "width"}, `"12.50"`},
		{Field{Meta: "creator.name", All: true}, `["Ann","Bo"]`},
		{Field{Meta: "creator[1]"}, `"Bo"`},
		{Field{Select: ".maker", All: true, Fields: maker}, `[{"name":"Ann","role":"painter"},{"name":"Bo","role":"maker"}]`},
	} {
		c.field.Name = "v"
		got := asJSON(t, read(t, record, c.field).Values)
		if got = strings.TrimPrefix(got[1:len(got)-1], `"v":`); got != c.want {
			t.Errorf("%+v gives %s, want %s", c.field, got, c.want)
		}
	}
}

func TestReadingTellsWhetherThePageWasReady(t *testing.T) {
	r := read(t, `<h1>Loading…</h1><p><b>Ann</b>`,
		Field{Name: "title", Select: "h1"}, Field{Name: "date", Label: "Date", Required: true},
		Field{Name: "kind", Select: "h2", Default: new("print")}, Field{Name: "url", From: "url"},
		Field{Name: "maker", Select: "p", Fields: []Field{{Name: "name", Select: "b"}, {Name: "role", Select: "i", Required: true}}})
	if got, want := fmt.Sprint(r.Missing, r.Absent, r.Found, r.Placeholders), "[date maker.role] [date kind] 2 [title]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := slices.Collect(r.Values.Texts()), []string{"Loading…", "print", site + "/works/N01.html", "Ann"}; !slices.Equal(got, want) {
		t.Errorf("texts are %q, want %q", got, want)
	}
}

func TestResultFieldsComeFromTheItem(t *testing.T) {
	rules := compile(t, Field{Name: "title", Select: "h1"}, Field{Name: "date", Label: "Date", From: "result"})
	list := parse(t, `<table><tr><th>Title<th>Date<tr><td>A<td>1800<tr id=b><td><h1>B</h1><td>1850</table>`)
	item := find(t, list, "#b")
	for _, src := range []Source{{Page: parse(t, `<h1>B</h1>Date: 1999`), Result: rules.ReadResult(list, item)}, {Page: list, Scope: item}} {
		if got, want := asJSON(t, rules.Read(src).Values), `{"title":"B","date":"1850"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCompileNamesTheKeyAtFault(t *testing.T) {
	for _, c := range []struct {
		field Field
		want  string
	}{
		{Field{}, "v/"},
		{Field{Select: "a["}, "v/select"},
		{Field{Select: "a", From: "list"}, "v/from"},
		{Field{Select: "a", As: "year"}, "v/as"},
		{Field{Select: "a", DC: "artist"}, "v/dc"},
		{Field{Select: "a", Match: "(?<=a)"}, "v/match"},
		{Field{Select: "a", Replace: &Replace{"a", "$1"}}, "v/replace"},
		{Field{Select: "a", From: "url"}, "v/select"},
		{Field{Meta: "a", Label: "b"}, "v/label"},
		{Field{Label: ":"}, "v/label"},
		{Field{Select: "a", Fields: []Field{{Name: "w", Select: "b", From: "result"}}}, "v.w/from"},
	} {
		c.field.Name = "v"
		_, err := Compile([]Field{c.field})
		if fault, ok := errors.AsType[*FieldError](err); !ok || strings.Join(fault.Path, ".")+"/"+fault.Key != c.want {
			t.Errorf("%+v gives %v, want an error at %s", c.field, err, c.want)
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(record)
	f.Add(`1–20 of 5,000 <img srcset="a 1x, b 2x" style="background:url(c)">`)
	for _, layout := range layouts {
		f.Add(fmt.Sprintf(layout[0], fmt.Sprintf(layout[1], "Date", "")+fmt.Sprintf(layout[1], "Place", "Date")))
	}
	rules := compile(f, Field{Name: "a", Label: "Date"}, Field{Name: "b", Label: "Place", All: true}, Field{Name: "c", Meta: "creator.0.name"},
		Field{Name: "d", Select: "*", All: true, Fields: []Field{{Name: "e", Label: "Date"}}},
		Field{Name: "f", Label: "Date", Fields: []Field{{Name: "g", Label: "Place"}}})
	f.Fuzz(func(t *testing.T, markup string) {
		if total, _ := ParseTotal(markup); total.N < 0 {
			t.Fatalf("total %d", total.N)
		}
		IsPlaceholder(markup)
		_ = new(Values).UnmarshalJSON([]byte(markup))
		if doc, err := Parse([]byte(markup), "", site); err == nil {
			asJSON(t, rules.Read(Source{Page: doc}).Values)
			doc.Pictures(doc.Root)
			doc.Text()
		}
	})
}

func BenchmarkRecord(b *testing.B) {
	rules := compile(b, Field{Name: "title", Select: "h1"}, Field{Name: "place", Label: "Place"}, Field{Name: "date", Label: "Date"})
	for b.Loop() {
		rules.Read(Source{Page: parse(b, record)})
	}
}
