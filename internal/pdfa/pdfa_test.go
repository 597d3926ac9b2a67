package pdfa

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/font/gofont/goregular"

	"github.com/dredgehq/dredge/internal/testenv"
)

const hostileText = "a</rdf:li>]]> & \"b\" (c\\ \x00\x1b \xff \uFFFE 壺🏺 <?xpacket end=\"w\"?>"

var attachments = []Attachment{
	{Name: "page.html", Type: "text/html; charset=utf-8", Description: "The DOM", Source: true, Content: []byte("<p>endstream")},
	{Name: "page.html", Type: "no type (at all)"},
	{Name: "../記録.json", Type: "application/ld+json", Content: []byte("{}")},
}

// A sample is a PDF of one page. Its further objects are numbered from 6.
type sample struct {
	catalog, page, paper, resources, content, info string
	contentObject                                  string // in place of content
	more                                           []string
}

func stream(dict, content string) string {
	return fmt.Sprintf("<<%s /Length %d>> stream\n%s\nendstream", dict, len(content), content)
}

func (s sample) pdf() []byte {
	objects := append([]string{
		"<</Type /Catalog /Pages 2 0 R " + s.catalog + ">>",
		"<</Type /Pages /Count 1 /Kids [3 0 R]>>",
		"<</Type /Page /Parent 2 0 R /Contents 4 0 R /MediaBox [0 0 " + cmp.Or(s.paper, "200 200") + "] /Resources <<" + s.resources + ">> " + s.page + ">>",
		cmp.Or(s.contentObject, stream("", s.content)),
		"<<" + s.info + ">>",
	}, s.more...)
	file, table := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d /Root 1 0 R /Info 5 0 R>>\nstartxref\n%[3]d\n%%%%EOF", len(objects)+1, table, len(file))
}

func image(entries string, more ...string) sample {
	return sample{
		resources: "/XObject <</X 6 0 R>>", content: "/X Do",
		more: append([]string{stream("/Type /XObject /Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 "+entries, "abcd")}, more...),
	}
}

func imageWithProfile(profile []byte, channels int) sample {
	return image("/ColorSpace [/ICCBased 7 0 R]", stream(fmt.Sprint("/N ", channels), string(profile)))
}

func trueType(program, widths, content string) sample {
	return sample{resources: "/Font <</F 6 0 R>>", content: "BT /F 9 Tf " + content + " ET", more: []string{
		`<</Type /Font /Subtype /Type0 /BaseFont /Go /Encoding /Identity-H /ToUnicode 8 0 R /DescendantFonts [<</Type /Font /Subtype /CIDFontType2
			/BaseFont /Go /CIDToGIDMap /Identity /W [` + widths + `] /FontDescriptor <</FontFile2 7 0 R>>>>]>>`,
		cmp.Or(program, "null"),
		stream("", "1 beginbfrange <0001> <0009> <E000> endbfrange"),
	}}
}

func unfixable() map[string]sample {
	font := stream("", string(goregular.TTF))
	return map[string]sample{
		"Helvetica is not embedded":     {resources: "/Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>", content: "BT /F 9 Tf (a) Tj ET"},
		"not embedded as TrueType":      trueType("", "0 9 500", "[<00000001> 5] TJ"),
		"Go cannot be read":             trueType(stream("", "no font"), "", "<0001> Tj"),
		"lacks a glyph":                 trueType(font, "", "<FF00> Tj"),
		"about the width":               trueType(font, "36 [5]", "<0024> Tj"),
		"text without a font":           {content: "BT (a) Tj ET"},
		"CMYK colour without a profile": {content: "0 0 0 1 k"},
		"uses CMYK":                     image("/ColorSpace /DeviceCMYK"),
		"without a sound profile":       imageWithProfile([]byte("none"), 4),
		"/Separation":                   image("/ColorSpace [/Separation /Gold /DeviceRGB null]"),
		"/LZWDecode":                    image("/ColorSpace /DeviceRGB /Filter /LZWDecode"),
		"/Interpolate":                  image("/ColorSpace /DeviceRGB /Interpolate true"),
		"another file":                  image("/ColorSpace /DeviceRGB /F (elsewhere)"),
		"more than 28 deep":             {content: strings.Repeat("q ", 29)},
		"operator":                      {content: "BI /W 1 ID x EI"},
		"32,767 bytes":                  {content: "/Span <</ActualText (" + strings.Repeat("a", 32768) + ")>> BDC EMC"},
		"does not hold":                 {content: "/G gs"},
		"/TR":                           {resources: "/ExtGState <</G <</TR /Identity>>>>", content: "/G gs"},
		"blend mode":                    {resources: "/ExtGState <</G <</BM /Plus>>>>", content: "/G gs"},
		"201.00 inches":                 {paper: "200 14472"},
		"/OpenAction":                   {catalog: "/OpenAction <</S /JavaScript /JS (1)>>"},
		"/AA":                           {page: "/AA <<>>"},
		"/Movie":                        {page: "/Annots [<</Subtype /Movie>>]"},
		"/Launch":                       {page: "/Annots [<</Subtype /Link /A <</S /Launch>>>>]"},
		"/JavaScript":                   {catalog: "/Outlines <</First 6 0 R>>", more: []string{"<</Next 6 0 R /A <</S /JavaScript>>>>"}},
		"a string without an end":       {content: "(a"},
		"too deep a nest":               {content: strings.Repeat("[", 1000)},
		"zlib":                          {contentObject: stream("/Filter /FlateDecode", "not deflated")},
		"contains itself": {resources: "/XObject <</X 6 0 R>>", content: "/X Do",
			more: []string{stream("/Subtype /Form /Resources <</XObject <</X 6 0 R>>>>", "/X Do")}},
	}
}

func wantNoClaim(t *testing.T, r Result, reason string) {
	t.Helper()
	if r.Conformance != "" || bytes.Contains(r.PDF, []byte("pdfaid")) || len(r.Warnings) == 0 || !strings.Contains(r.Warnings[0], reason) {
		t.Errorf("claim %q and warnings %q, want no claim because of %q", r.Conformance, r.Warnings, reason)
	}
}

func TestUnfixablePDFMakesNoClaim(t *testing.T) {
	for reason, s := range unfixable() {
		r := Convert(s.pdf(), Options{Title: "Bowl"})
		wantNoClaim(t, r, reason)
		if _, err := read(string(r.PDF)); err != nil || r.Pages != 1 || metadata(t, r.PDF).Title != "Bowl" {
			t.Errorf("%s: the PDF is not usable: %d pages, %v", reason, r.Pages, err)
		}
	}
}

func TestUnreadablePDFComesBackUnchanged(t *testing.T) {
	whole := sample{content: "0 g"}.pdf()
	change := func(old, to string) []byte { return bytes.Replace(whole, []byte(old), []byte(to), 1) }
	for reason, pdf := range map[string][]byte{
		"does not begin": nil,
		"end is missing": whole[:len(whole)/2],
		"encrypted":      change("/Info", "/Encrypt"),
		"wrong length":   change("/Length 3", "/Length 1"),
		"no pages":       change("[3 0 R]", "[2 0 R]"),
		"is broken":      change("xref\n0 6", "xref\n0 999999999"),
	} {
		r := Convert(pdf, Options{})
		wantNoClaim(t, r, reason)
		if !bytes.Equal(r.PDF, pdf) {
			t.Errorf("%s: the bytes changed", reason)
		}
	}
	wantNoClaim(t, Convert(whole, Options{Level: "1b"}), "not a PDF/A level")
}

func TestInflationIsBounded(t *testing.T) {
	bomb := value{kind: kindDict}
	bomb.fill(make([]byte, maxInflated+1))
	wantNoClaim(t, Convert(sample{contentObject: stream("/Filter /FlateDecode", bomb.text)}.pdf(), Options{}), "unpacks to more")
	wantNoClaim(t, Convert(trueType("", "0 2000000000 5", "").pdf(), Options{}), "unpacks to more")
}

func TestLevelAFallsBackWithoutTags(t *testing.T) {
	r := Convert(sample{content: "0 0 9 9 re f"}.pdf(), Options{Level: "3a"})
	if m := metadata(t, r.PDF); r.Conformance != "PDF/A-3u" || m.Part+m.Conformance != "3U" || !strings.Contains(fmt.Sprint(r.Warnings), "not 3a") {
		t.Errorf("claim %q, metadata %+v, warnings %q", r.Conformance, m, r.Warnings)
	}
}

var longBookmark = sample{catalog: "/Outlines 6 0 R", more: []string{
	"<</Type /Outlines /First 7 0 R /Last 7 0 R /Count 1>>", "<</Parent 6 0 R /Title (" + strings.Repeat("a", 32768) + ")>>",
}}

func TestLossyFixesWarn(t *testing.T) {
	for warning, s := range map[string]sample{"cut to 8,000": longBookmark, "colour profile": imageWithProfile(sRGB(), 1)} {
		if r := Convert(s.pdf(), Options{}); r.Conformance == "" || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], warning) {
			t.Errorf("claim %q, warnings %q; want a claim and %q", r.Conformance, r.Warnings, warning)
		}
	}
}

func TestOnlySoundMovesAreSkipped(t *testing.T) {
	for content, want := range map[string]int{"9.84 0 Td <01> Tj": 10, "7 0 Td ": 7, "9999999999 0 Td ": 0, ". 0 Td ": 0, "1.2.3 0 Td ": 0, "1 0 Tdx": 0, "": 0} {
		if got := plainMove(content); got != want {
			t.Errorf("plainMove(%q) = %d, want %d", content, got, want)
		}
	}
}

func TestParseLevel(t *testing.T) {
	for given, want := range map[string]Level{"": "2u", "2B": "2b", "PDF/A-2a": "2a", "3": "3u", "3a": "3a", "1b": "", "4": "", "2x": ""} {
		if got, err := ParseLevel(given); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseLevel(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

type xmpFields struct {
	Title       string `xml:"RDF>Description>title>Alt>li"`
	Source      string `xml:"RDF>Description>source"`
	Rights      string `xml:"RDF>Description>rights>Alt>li"`
	Created     string `xml:"RDF>Description>CreateDate"`
	Part        string `xml:"RDF>Description>part"`
	Conformance string `xml:"RDF>Description>conformance"`
}

// metadata reads a PDF's XMP, which must be well-formed and have Info's title.
func metadata(t *testing.T, pdf []byte) (fields xmpFields) {
	t.Helper()
	d, err := read(string(pdf))
	must(t, err)
	must(t, xml.Unmarshal([]byte(d.at(d.at(&d.trailer, "/Root"), "/Metadata").text), &fields))
	if title := d.at(&d.trailer, "/Info").get("/Title").unicode(); title != fields.Title {
		t.Errorf("Info has the title %q, and XMP %q", title, fields.Title)
	}
	return fields
}

func TestMetadata(t *testing.T) {
	const url, cleaned = "https://museum.example/?a&b", "a</rdf:li>]]> & \"b\" (c\\    \uFFFD \uFFFD 壺🏺 <?xpacket end=\"w\"?>"
	titled := sample{info: `/Title (Jug \(2\)) /CreationDate (D:20200102030405+00'00')`}
	when := time.Date(2024, 3, 1, 0, 30, 0, 0, time.FixedZone("", 3600))
	for _, test := range []struct {
		in      sample
		options Options
		want    xmpFields
	}{
		{titled, Options{Title: hostileText, URL: url, Rights: hostileText, Time: when}, xmpFields{cleaned, url, cleaned, "2024-02-29T23:30:00Z", "2", "U"}},
		{titled, Options{Title: " ", URL: url}, xmpFields{"Jug (2)", url, "", "2020-01-02T03:04:05Z", "2", "U"}},
		{sample{}, Options{URL: url, Level: "3b"}, xmpFields{url, url, "", "", "3", "B"}},
	} {
		if got := metadata(t, Convert(test.in.pdf(), test.options).PDF); got != test.want {
			t.Errorf("got  %q\nwant %q", got, test.want)
		}
	}
}

func TestAttachmentsComeOutAsTheyWentIn(t *testing.T) {
	testenv.Program(t, "pdfdetach")
	folder := t.TempDir()
	file := filepath.Join(folder, "in.pdf")
	must(t, os.WriteFile(file, Convert(sample{}.pdf(), Options{Level: "3", Attachments: attachments}).PDF, 0o600))
	poppler(t, nil, "pdfdetach", "-saveall", "-o", folder, file)
	for i, name := range []string{"page.html", "2-page.html", ".._記録.json"} {
		if got, err := os.ReadFile(filepath.Join(folder, name)); err != nil || !bytes.Equal(got, attachments[i].Content) {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	if r := Convert(sample{}.pdf(), Options{Attachments: attachments}); bytes.Contains(r.PDF, []byte("EmbeddedFile")) || len(r.Warnings) != 1 {
		t.Errorf("part 2 took attachments, or did not warn: %q", r.Warnings)
	}
}

// The fuzz tests call convert, because Convert would hide a panic.
func fuzzOnce(t *testing.T, pdf []byte, text string) {
	r, err := convert(pdf, Options{Level: "3a", Title: text, URL: text, Rights: text, Attachments: []Attachment{{Name: text, Type: text}}})
	if err != nil {
		return
	}
	if claimed := metadata(t, r.PDF).Part != ""; claimed != (r.Conformance != "") || !claimed && len(r.Warnings) == 0 {
		t.Errorf("claim %q, in XMP %v, warnings %q", r.Conformance, claimed, r.Warnings)
	}
}

func seeds() []sample {
	all := []sample{imageWithProfile(sRGB(), 3), {
		catalog: "/MarkInfo <</Marked true>> /StructTreeRoot <</K 6 0 R /ParentTree <</Nums [0 7 0 R]>>>> /Lang (en_GB)",
		page:    "/StructParents 0", resources: "/Font <</F 8 0 R>>",
		content: "/P <</MCID 0>> BDC BT /F 9 Tf <00> Tj ET EMC 0 0 9 9 re f BT (\\0) Tj ET",
		more: []string{"<</S /Em /K 0>>", "[6 0 R]",
			"<</Type /Font /Subtype /Type3 /FirstChar 0 /LastChar 0 /Widths [5] /Encoding <</Differences [0 /g]>> /CharProcs <</g 9 0 R>>>>", stream("", "5 0 d0")},
	}}
	for _, s := range unfixable() {
		if len(s.pdf()) < 4000 {
			all = append(all, s)
		}
	}
	return all
}

func FuzzFile(f *testing.F) {
	for _, s := range seeds() {
		f.Add(s.pdf(), hostileText)
	}
	f.Fuzz(fuzzOnce)
}

// FuzzParts keeps offsets and lengths right, to reach what lies behind the reader.
func FuzzParts(f *testing.F) {
	for _, s := range seeds() {
		f.Add(s.catalog, s.page, s.resources, s.content, strings.Join(s.more, "|"))
	}
	f.Fuzz(func(t *testing.T, catalog, page, resources, content, more string) {
		s := sample{catalog: catalog, page: page, resources: resources, content: content}
		if more != "" {
			s.more = strings.Split(more, "|")
		}
		fuzzOnce(t, s.pdf(), "")
	})
}
