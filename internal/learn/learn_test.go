package learn

import (
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/learn/explore"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/internal/sheet"
)

// A folio is a site of twelve pages, each linked to the next.
type folio func(i int) string

const folioPages = 12

func address(i int) string { return fmt.Sprintf("https://museum.example/object/K%d.html", 100+i) }

func (f folio) Load(_ context.Context, url string) (*extractors.Document, error) {
	for i := range folioPages {
		if address(i) == url {
			return extractors.Parse(fmt.Appendf(nil, `%s<nav><a href="K%d.html">More</a></nav>`, f(i), 101+i), "text/html; charset=utf-8", url)
		}
	}
	return nil, errors.New("not found")
}

func (f folio) Find(context.Context, string, []explore.Example) (explore.Way, error) {
	return explore.Way{}, errors.New("there is no list")
}

func (f folio) learn(t *testing.T, name string, typed ...string) (*Result, error) {
	t.Helper()
	table := sheet.Table{Headings: []string{name}}
	for i, value := range typed {
		table.Rows = append(table.Rows, sheet.Row{Line: i + 2, URL: address(i), Cells: []string{value}})
	}
	return Learn(t.Context(), f, Options{Examples: table, Name: "museum"})
}

// harvest reads every page with the recipe as it is written.
func (f folio) harvest(t *testing.T, r *Result) (values []string) {
	t.Helper()
	read, err := recipe.Bundle{Source: r.Recipe}.Recipe()
	if err != nil {
		t.Fatal(err)
	}
	for i := range folioPages {
		doc, _ := f.Load(t.Context(), address(i))
		values = append(values, strings.Join(slices.Collect(read.Record.Rules.Read(extractors.Source{Page: doc}).Values.Texts()), "|"))
	}
	return values
}

var (
	titles = []string{"Low Tide", "The Net Menders", "Gulls", "St. Anne’s Quay, Evening", "A Very Long View of the Harbour from the Cliff", "Fog", "No. 5", "Rain", "Kelp", "Dawn", "Reef", "Oars"}
	makers = []string{"Ann Reed", "Bo Lund", "Cy van Dam", "J. M. Tay", "Di Ho", "Ed Orr", "Flo Ash", "Gil Roe", "Hal Poe", "Ivy Lee", "Jo Kay", "Kit Fay"}
)

func titleOf(i int) string { return titles[i] }
func makerOf(i int) string { return makers[i] }
func yearOf(i int) string  { return fmt.Sprint(1850 + 7*i) }

func unless(absent bool, text string) string {
	if absent {
		return ""
	}
	return text
}

func TestThreeExamplesGiveTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		column string
		page   folio
		want   func(i int) string
		typed  []string // where they differ from the page
	}{
		"rows come and go": {"date", func(i int) string {
			return "<table>" + unless(i%4 == 3, "<tr><td>Maker<td>"+makers[i]) + unless(i > 2 && i%2 == 0, "<tr><td>Date<td>"+yearOf(i)) + "<tr><td>Room<td>East</table>"
		}, func(i int) string { return unless(i > 2 && i%2 == 0, yearOf(i)) }, nil},
		"an empty cell": {"maker", func(i int) string {
			return "<p>" + unless(i%3 == 1, "<b>Maker:</b> "+makers[i]+"<br>") + "<b>Date:</b> " + yearOf(i)
		}, func(i int) string { return unless(i%3 == 1, makers[i]) }, nil},
		"prose": {"maker", func(i int) string {
			return fmt.Sprintf("<p class=about>%s was painted by %s in %s, at the coast.", titles[i], makers[i], yearOf(i))
		}, makerOf, nil},
		"a caption": {"date", func(i int) string {
			return fmt.Sprintf("<p><b>%s</b>. <i>%s</i>. %s. Oil on wood.", makers[i], titles[i], yearOf(i))
		}, yearOf, nil},
		"metadata and a breadcrumb cut it short": {"title", func(i int) string {
			return fmt.Sprintf(`<title>%[1]s | Museum</title><meta property="og:title" content="%[2]s"><div class=crumbs><span>%[2]s</span></div><h2>%[1]s</h2>`, titles[i], shorten(titles[i], 26))
		}, titleOf, nil},
		"the address": {"number", func(i int) string { return "<h1>" + titles[i] }, func(i int) string { return fmt.Sprint("K", 100+i) }, nil},
		"JSON-LD": {"maker", func(i int) string {
			return fmt.Sprintf(`<script type="application/ld+json">{"@type":"Painting","creator":{"name":%q}}</script>`, makers[i])
		}, makerOf, nil},
		"an attribute": {"date", func(i int) string { return fmt.Sprintf(`<time datetime="%s">long ago</time>`, yearOf(i)) }, yearOf, nil},
		"two templates": {"title", func(i int) string {
			return fmt.Sprintf([]string{"<h1>%s</h1>", "<div class=name>%s</div>"}[i%2], titles[i])
		}, titleOf, nil},
		"a list of links": {"subjects", func(i int) string {
			return "<ul class=tags><li><a href=/>" + strings.Join(makers[i:min(i+1+i%3, 12)], "</a><li><a href=/>") + "</a></ul>"
		}, func(i int) string { return strings.Join(makers[i:min(i+1+i%3, 12)], "|") }, []string{"Ann Reed", "Bo Lund; Cy van Dam", "Cy van Dam; J. M. Tay; Di Ho"}},
		"a list in a line": {"people", func(i int) string {
			return "<p class=who>Shows " + strings.Join(makers[i:min(i+1+i%3, 12)], " / ")
		}, func(i int) string { return strings.Join(makers[i:min(i+1+i%3, 12)], "|") }, []string{"Ann Reed", "Bo Lund, Cy van Dam", "Cy van Dam, J. M. Tay, Di Ho"}},
		"quotes and dashes": {"title", func(i int) string { return "<h1>‘" + titles[i] + "’ 1–2</h1>" },
			func(i int) string { return "‘" + titles[i] + "’ 1–2" }, []string{"'Low Tide' 1-2", `"The Net Menders" 1 - 2`, "'gulls' 1--2"}},
		"lost zeros": {"number", func(i int) string { return fmt.Sprintf("<dl><dt>No.<dd>%04d<dt>Room<dd>7</dl>", 7+i) },
			func(i int) string { return fmt.Sprintf("%04d", 7+i) }, []string{"7", "8", "9"}},
		"dates that a spreadsheet rewrote": {"date", func(i int) string { return fmt.Sprintf("<p class=when>%d May 1921", i+1) },
			func(i int) string { return fmt.Sprintf("%d May 1921", i+1) }, []string{"01/05/1921", "5/2/21", "7794"}},
		"markup that could break the recipe": {"a: ${b} #", func(i int) string {
			return "<dl><dt>" + html.EscapeString(`${x} "y' #{`) + "<dd>${secret.A}\u2028z: " + titles[i] + "</dl>"
		}, func(i int) string { return "${secret.A} z: " + titles[i] }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			typed := c.typed
			if typed == nil {
				typed = []string{c.want(0), c.want(1), c.want(2)}
			}
			r, err := c.page.learn(t, c.column, typed...)
			if err != nil {
				t.Fatal(err)
			}
			for i, got := range c.page.harvest(t, r) {
				if got != c.want(i) {
					t.Fatalf("page %d gives %q, want %q\n%s", i, got, c.want(i), r.Recipe)
				}
			}
		})
	}
}

func TestAValueThatIsNotThereNamesItsPlaceAndTheNearestText(t *testing.T) {
	_, err := folio(func(i int) string { return "<p>Painted by " + makers[i] + " at sea" }).learn(t, "maker", "Ann Reed", "Bo Lundt")
	want := `row 3, column "maker": "Bo Lundt" is not on ` + address(1) + `; the nearest text is "Bo Lund"`
	if _, ok := errors.AsType[ExampleError](err); !ok || err.Error() != want {
		t.Fatalf("got %v, want %s", err, want)
	}
}

func TestSureness(t *testing.T) {
	for want, page := range map[Sureness]string{Sure: "<h1>%[2]s</h1><dl><dt>Maker<dd>%[1]s</dl>", Unsure: "<div><p>%[2]s<p>%[2]s<p>%[2]s<p>%[1]s<p>%[2]s</div>"} {
		r, err := folio(func(i int) string { return fmt.Sprintf(page, makers[i], titles[i]) }).learn(t, "maker", makers[:3]...)
		if err != nil {
			t.Fatal(err)
		}
		if f := r.Fields[0]; f.Sureness != want || f.Filled != 9 || f.rule.DC != "creator" {
			t.Errorf("%s: got %+v, want %s on 9 pages as the creator", page, f, want)
		}
	}
}

func TestProposesFieldsAndTheMainPicture(t *testing.T) {
	site := folio(func(i int) string {
		return fmt.Sprintf(`<meta name="DC.rights" content="CC0"><meta property="og:title" content="%[1]s"><meta property="og:description" content="A view">
<script type="application/ld+json">{"@type":"Painting","artMedium":"Oil"}</script><img src="/house.png" width=900><h1>%[1]s</h1>
<div class=stage><img src="/p/%[3]d.jpg"></div><dl><dt>Date<dd>%[2]s</dl><a href="K1.html"><img src="/t/%[3]d.jpg"></a>`, titles[i], yearOf(i), i)
	})
	r, err := Learn(t.Context(), site, Options{Examples: sheet.Table{Rows: []sheet.Row{{URL: address(0)}}}})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := site.harvest(t, r)[5], "Fog|1885|CC0|Oil|A view"; got != want || r.Images != ".stage img" || !strings.Contains(r.Recipe, "date: {label: Date, as: date}") {
		t.Fatalf("got %q, want %q, a date and the stage's picture\n%s", got, want, r.Recipe)
	}
}
