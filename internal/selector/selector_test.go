package selector

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func page(t testing.TB, markup string) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func must(t testing.TB, source string) *Selector {
	t.Helper()
	s, err := Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// names lists elements by their attribute n, and other nodes by their text.
func names(nodes []*html.Node) string {
	var list []string
	for _, n := range nodes {
		if name, ok := Attr(n, "n"); ok {
			list = append(list, name)
		} else {
			list = append(list, Text(n))
		}
	}
	return strings.Join(list, " ")
}

const list = `<ul n=u><li n=1 class=hit><a n=a href="/x,y">A</a><p n=p><a n=b id="x:y">B</a></p>
<li n=2>two<li n=3 class=hit><b n=c>C</b></ul><template><a n=inert></a></template>`

func TestSelectorsMatchInDocumentOrder(t *testing.T) {
	root := page(t, list)
	item := must(t, "li").First(root)
	for _, c := range []struct {
		scope        *html.Node
		source, want string
	}{
		{root, "b, A", "a b c"}, {root, "li:has(> a)", "1"}, {root, "li:has(+ .hit)", "2"}, {root, "li:has(~ li b)", "1 2"},
		{root, "ul :is(p, b)", "p c"}, {root, "li:not(.hit, :first-child)", "2"}, {root, "li:not(:has(a))", "2 3"},
		{root, "li:nth-child(odd)", "1 3"}, {root, "li:nth-last-of-type(1)", "3"}, {root, "li:nth-child(-n + 2)", "1 2"},
		{root, ".hit ~ li", "2 3"}, {root, `a[href="/x,y"]`, "a"}, {root, `#x\:y`, "b"}, {root, `li:contains("two")`, "2"},
		{root, "li:nth-child(1).hit>a", "a"}, {root, ":scope > body > ul", "u"},
		{item, ":scope", "1"}, {item, "> a", "a"}, {item, ":scope > p a", "b"}, {item, "li", ""}, {item, "ul a", "a b"},
		{item, "+ li", "2"}, {item, ":scope ~ li b", "c"},
		{item, "xpath=//a", "a b"}, {item, "xpath=p/a | a", "a b"}, {item, "xpath=..", "u"}, {item, "xpath=a/@href", "/x,y"},
		{item, "xpath=.//a/text()", "A B"}, {item, "xpath=count(.//a)", "2"}, {item, "xpath=concat(a, '!')", "A!"},
		{root, "xpath=//li[3]/preceding-sibling::li", "1 2"}, {root, "text=B", "b"}, {root, `text="two"`, "2"}, {root, "text=tw", ""},
	} {
		s := must(t, c.source)
		if got := names(s.All(c.scope)); got != c.want {
			t.Errorf("%s = %q, want %q", c.source, got, c.want)
		}
		if (s.First(c.scope) == nil) != (c.want == "") {
			t.Errorf("%s: First disagrees with All", c.source)
		}
	}
}

func TestTargetsPutTheLikeliestFirst(t *testing.T) {
	for _, c := range [][3]string{
		{"text=Search", `<h1 n=h>Search</h1><a n=a href=/s>Search</a><input n=i type=submit value=" Search">`, "i a h"},
		{"text=Go", `<button n=1 hidden>Go</button><button n=2><span hidden>Go</span></button><input n=3 type=image alt=Go>`, "2 3 1"},
		{"text=Next", `<a href=/2><img n=1 alt=Next></a><button n=2 aria-label=Next>›</button>`, "1 2"},
		{"text=Next page", `<p><a n=a href=/2>Next&nbsp;<b>page</b></a></p>`, "a"},
		{"label=type", `<label>Type: * <select n=s><option>Any</select></label>`, "s"},
		{"label=Year", `<div><label for=q>Name</label><input id=q n=1></div><div><label for=q>Year</label><input id=q n=2></div>`, "2"},
		{"label=From year", `<b id=a>From</b><b id=b>year</b><input n=1 aria-labelledby="a b">`, "1"},
		{"label=Type", `<label id=l for=s>Type</label><select n=s id=s hidden></select><div n=w role=combobox aria-labelledby=l></div>`, "s"},
		{"label=Sex", `<fieldset><legend>Sex</legend><input n=1 type=radio><input n=2 type=radio></fieldset>`, "1 2"},
		{"label=Title", `<input n=1 placeholder=Title><input n=2 aria-label=Title>`, "2"},
		{"label=Title", `<input n=1 placeholder=Title>`, "1"},
		{"label=Maker", `<table><tr><td><b>Maker:</b><td><input n=1> <input n=2><tr><td>Date<td><input n=3></table>`, "1"},
		{"label=Prints", `<input n=1 type=checkbox> Prints <input n=2 type=checkbox> Coins`, "1"},
		{"label=Coins", `Prints <input n=1 type=checkbox> Coins <input n=2 type=checkbox>`, "2"},
		{"label=Year", `<label>Year <small>(as 1850)</small><input n=1></label>`, "1"},
		{"label=Year", `<label>Year made <input n=1></label>`, ""},
	} {
		if got := names(must(t, c[0]).Targets(page(t, c[1]))); got != c[2] {
			t.Errorf("%s in %s = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for source, want := range map[string]string{
		" ": "empty", "a >": "must follow", "a,": "missing", "a[href": "closing ]", "a)": "not opened", "//a": "xpath=",
		"name=q": `[name="q"]`, "text=": "must follow", "xpath=//a[": "XPath", "xpath=1=1": "true or false", "a::text": "not an element",
		"[name=a$b]": "quotes", "Artist:": "label=", "a:nth-child(x)": "needs a number", "a:wobbly": "not valid CSS",
		strings.Repeat(":is(", 20) + "a" + strings.Repeat(")", 20): "nested",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", source, err, want)
		}
	}
}

func TestText(t *testing.T) {
	root := page(t, `<div> a<b>b</b>&nbsp;c<br>d<p hidden>e</p>f<script>x</script><style>x</style><noscript>x</noscript><iframe>x</iframe><!--x--></div>`)
	frame := page(t, `<title>x</title>g`).FirstChild
	frame.Parent.RemoveChild(frame)
	must(t, "iframe").First(root).AppendChild(frame)
	if got, want := Text(root), "ab c d e f g"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
}

func TestHiddenAndDisabled(t *testing.T) {
	for _, c := range []struct {
		markup           string
		hidden, disabled bool
	}{
		{`<a n>`, false, false},
		{`<p data-dredge-hidden><a n>`, true, false},
		{`<p style="color:red; DISPLAY: none !important"><a n>`, true, false},
		{`<dialog><a n>`, true, false},
		{`<html data-dredge-base="http://museum.example/"><p hidden><a n>`, false, false},
		{`<button disabled><span n>`, false, true},
		{`<li class="page is-disabled"><a><span n>`, false, true},
		{`<a n class=aspNetDisabled>`, false, true},
		{`<a n aria-disabled=true>`, false, true},
		{`<fieldset disabled><p><input n>`, false, true},
		{`<fieldset disabled><legend><input n>`, false, false},
		{`<div class=scroll-disabled><a n class="disabled:opacity-50" aria-disabled=false>`, false, false},
	} {
		if n := must(t, "[n]").First(page(t, c.markup)); Hidden(n) != c.hidden || Disabled(n) != c.disabled {
			t.Errorf("%s: hidden %t, disabled %t", c.markup, Hidden(n), Disabled(n))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"li:has(> a):not(.x) ~ b", `#\31 a[b='c']`, "text=A", "label=two", "xpath=//a/@href", "+ li"} {
		f.Add(seed)
	}
	root := page(f, list)
	f.Fuzz(func(t *testing.T, source string) {
		if s, err := Parse(source); err == nil && (s.First(root) == nil) != (len(s.All(root)) == 0) {
			t.Fatalf("%q: First disagrees with All", source)
		} else if err == nil {
			s.Targets(root)
		}
	})
}

func BenchmarkLargePage(b *testing.B) {
	root := page(b, strings.Repeat(`<p><label for=q>Name</label><input id=q>text</p>`, 20000))
	for _, source := range []string{"h1 ~ p", "p:has(~ h1)", "p:nth-last-child(2n)", "text=Name", "label=Name", "label=None", "xpath=//input"} {
		b.Run(source, func(b *testing.B) {
			s := must(b, source)
			for b.Loop() {
				s.Targets(root)
			}
		})
	}
}
