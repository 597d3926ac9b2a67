package pdfa

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/font/gofont/goregular"

	"github.com/dredgehq/dredge/browser"
	"github.com/dredgehq/dredge/internal/testenv"
)

// printer prints the pages in testdata with Chrome.
func printer(t testing.TB) func(page string, p browser.Print) []byte {
	// The server is Chrome's proxy too, so nothing else can be reached.
	site := http.NewServeMux()
	site.Handle("GET /", http.FileServer(http.Dir("testdata")))
	site.HandleFunc("GET /icons.ttf", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(goregular.TTF) })
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	pool := browser.NewPool(browser.Options{Chrome: testenv.Chrome(t)})
	t.Cleanup(pool.Close)
	tab, err := pool.Open(t.Context(), browser.TabOptions{Proxy: server.Listener.Addr().String()})
	must(t, err)
	return func(page string, p browser.Print) []byte {
		must(t, tab.Navigate(t.Context(), server.URL+"/"+page+".html", ""))
		_, err := tab.Settle(t.Context(), browser.Wait{Pictures: true})
		must(t, err)
		pdf, _, err := tab.PDF(t.Context(), p)
		must(t, err)
		return pdf
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func poppler(t *testing.T, pdf []byte, program string, args ...string) string {
	t.Helper()
	command := exec.Command(testenv.Program(t, program), args...)
	command.Stdin = bytes.NewReader(pdf)
	out, err := command.Output()
	must(t, err)
	return string(out)
}

func TestChromePagesConformAndLoseNothing(t *testing.T) {
	verapdf, printPage, folder := testenv.Program(t, "verapdf"), printer(t), t.TempDir()
	want := map[string]string{} // the claim of each file
	keep := func(file string, r Result) {
		file = filepath.Join(folder, file+".pdf")
		must(t, os.WriteFile(file, r.PDF, 0o600))
		want[file] = strings.TrimPrefix(r.Conformance, "PDF/A-")
	}
	options := Options{
		URL: "https://museum.example/?a=1&b=<2>", Rights: hostileText, Time: time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC),
	}
	converted := map[string][]byte{}
	for _, test := range []struct {
		page, footer string
		warnings     []string
	}{
		{page: "article"},
		{page: "article", footer: "https://museum.example/bowl 2024-02-29"},
		{page: "scripts"},
		{page: "icons"},
		{page: "effects"},
		{page: "notdef", warnings: []string{"no font had a glyph for 4 characters, first on page 1"}},
		{page: "limits", warnings: []string{"not the address of 1 link"}},
	} {
		label := test.page
		if test.footer != "" {
			label += "-footer"
		}
		original := printPage(test.page, browser.Print{Footer: test.footer})
		text, pixels := poppler(t, original, "pdftotext", "-raw", "-", "-"), poppler(t, original, "pdftoppm", "-r", "40", "-")
		if !strings.Contains(text, test.footer) {
			t.Errorf("%s: Chrome printed no footer", label)
		}
		for _, level := range []Level{"2u", "2b", "2a", "3u", "3a"} {
			o := options
			if o.Level = level; level.part() == "3" {
				o.Title, o.Attachments = hostileText, attachments
			}
			r := Convert(original, o)
			if r.Conformance != "PDF/A-"+string(level) {
				t.Fatalf("%s as %s claims %q: %q", label, level, r.Conformance, r.Warnings)
			}
			keep(label+"-"+string(level), r)
			if level != "2a" {
				continue // level A makes every change that the others make
			}
			converted[label] = r.PDF
			// Which scripts have fonts depends on the machine.
			if test.page != "scripts" && !slices.EqualFunc(r.Warnings, test.warnings, strings.Contains) {
				t.Errorf("%s: warnings %q, want %q", label, r.Warnings, test.warnings)
			}
			if got := poppler(t, r.PDF, "pdftotext", "-raw", "-", "-"); legible(got) != legible(text) {
				t.Errorf("%s: text is\n%s\nwant\n%s", label, got, text)
			}
			boxes := strings.Contains(strings.Join(r.Warnings, ""), "no font")
			if !boxes && poppler(t, r.PDF, "pdftoppm", "-r", "40", "-") != pixels {
				t.Errorf("%s: the pixels changed", label)
			}
		}
		if label == "article" {
			for _, flag := range []string{"-url", "-dests", "-struct-text"} {
				// Poppler shows more tags afterwards, because it skips those without a standard role.
				before, after := poppler(t, original, "pdfinfo", flag, "-"), poppler(t, converted[label], "pdfinfo", flag, "-")
				if strings.Count(before, "\n") < 2 {
					t.Errorf("pdfinfo %s has nothing to show", flag)
				}
				for line := range strings.Lines(before) {
					var found bool
					if _, after, found = strings.Cut(after, line); !found {
						t.Fatalf("pdfinfo %s lost %q", flag, line)
					}
				}
			}
		}
	}

	t.Run("the outline survives", func(t *testing.T) {
		if got := poppler(t, converted["article"], "pdftohtml", "-xml", "-stdout", "-i", "-", "unused"); !strings.Contains(got, ">Provenance</item>") {
			t.Errorf("no bookmark in\n%s", got)
		}
	})
	t.Run("a hashed anchor still meets its link", func(t *testing.T) {
		links := regexp.MustCompile(`/Dest /(\w+)`).FindAllSubmatch(converted["limits"], -1)
		targets := poppler(t, converted["limits"], "pdfinfo", "-dests", "-")
		if len(links) != 3 || slices.ContainsFunc(links, func(link [][]byte) bool { return !strings.Contains(targets, `"`+string(link[1])+`"`) }) {
			t.Errorf("links %q, destinations\n%s", links, targets)
		}
	})
	t.Run("level A reads a frame's text", func(t *testing.T) {
		if got := poppler(t, converted["effects"], "pdfinfo", "-struct-text", "-"); !strings.Contains(got, "Framed words") {
			t.Errorf("tags:\n%s", got)
		}
	})
	t.Run("level A leaves no ink outside tags and artifacts", func(t *testing.T) {
		for label, pdf := range converted {
			d, err := read(string(pdf))
			must(t, err)
			for _, page := range d.objects {
				if page.get("/Type").String() == "/Page" {
					content, err := d.inflate(d.at(page, "/Contents"))
					must(t, err)
					if operator := firstLooseInk(content); operator != "" {
						t.Errorf("%s has a loose %s", label, operator)
					}
				}
			}
		}
	})

	for label, pdf := range mendable() {
		r := Convert(pdf, options)
		if r.Conformance == "" {
			t.Fatalf("%s: %q", label, r.Warnings)
		}
		keep(label, r)
	}
	// veraPDF judges each file by the claim in its metadata.
	report, _ := exec.Command(verapdf, "--format", "text", "--verbose", folder).Output()
	for file, level := range want {
		if !strings.Contains(string(report), "PASS "+file+" "+level) {
			t.Fatalf("veraPDF does not pass %s as %s:\n%s", file, level, report)
		}
	}
}

// legible drops what stands in for glyphs without a character, and the spaces guessed around them.
func legible(text string) string {
	return strings.NewReplacer("\uFFFD", "", "\x00", "", "\uFEFF", "", "\u2060", "", " ", "", "\n", "").Replace(text)
}

func firstLooseInk(content string) string {
	l, open := lexer{source: content}, 0
	for v := l.value(0); v.kind != kindNone; v = l.value(0) {
		switch v.text {
		case "BMC", "BDC":
			open++
		case "EMC":
			open--
		case "Tj", "TJ", "f", "f*", "S", "B", "sh":
			if open == 0 {
				return v.text
			}
		}
	}
	return ""
}

// mendable gives faults that Chrome makes only from unusual images and drawings.
func mendable() map[string][]byte {
	link := sRGB()
	copy(link[12:], "link")
	cut := sRGB()
	binary.BigEndian.PutUint32(cut[128:], 1<<30)
	return map[string][]byte{
		"link-profile":  imageWithProfile(link, 3).pdf(),
		"cut-profile":   imageWithProfile(cut, 3).pdf(),
		"wrong-profile": imageWithProfile(sRGB(), 1).pdf(),
		"numbers":       sample{content: "0 0 m 9999999999 0." + strings.Repeat("0", 44) + "1 l 1" + strings.Repeat("0", 40) + " 5 l f"}.pdf(),
		"long-tag":      sample{content: "/" + strings.Repeat("n", 128) + " BMC EMC"}.pdf(),
		"long-bookmark": longBookmark.pdf(),
		"28-saves":      sample{content: strings.Repeat("q ", 28) + strings.Repeat("Q ", 28)}.pdf(),
		"hidden-link":   sample{page: "/Annots [<</Type /Annot /Subtype /Link /F 2 /Rect [0 0 9 9]>>]"}.pdf(),
	}
}

func BenchmarkConvert(b *testing.B) {
	printPage := printer(b)
	for _, page := range []string{"article", "scripts", "effects"} {
		pdf := printPage(page, browser.Print{})
		b.Run(page, func(b *testing.B) {
			b.SetBytes(int64(len(pdf)))
			b.ReportAllocs()
			for b.Loop() {
				if r := Convert(pdf, Options{}); r.Conformance == "" {
					b.Fatal(r.Warnings)
				}
			}
		})
	}
}
