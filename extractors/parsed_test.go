package extractors

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
)

// examples returns the rows of a table in testdata: a text, a tab, and its reading or null.
func examples(t testing.TB, kind string) (rows [][2]string) {
	t.Helper()
	table, err := os.ReadFile("testdata/" + kind + ".tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		text, want, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		rows = append(rows, [2]string{text, want})
	}
	return rows
}

func readAs(t testing.TB, kind, text string) string {
	t.Helper()
	object := compile(t, Field{Name: "v", Select: "p", As: kind}).Parsed(Values{{Name: "v", Text: text}})
	if object == nil {
		return "null"
	}
	if !json.Valid(object) {
		t.Fatalf("%q as %s is not JSON: %s", text, kind, object)
	}
	return string(object[len(`{"v":`) : len(object)-1])
}

func TestReadings(t *testing.T) {
	for _, kind := range readings {
		for _, row := range examples(t, kind) {
			if got := readAs(t, kind, row[0]); got != row[1] {
				t.Errorf("%q as %s:\n got %s\nwant %s", row[0], kind, got, row[1])
			}
		}
	}
}

func TestParsedMirrorsTheFields(t *testing.T) {
	count := Field{Name: "n", Select: "b", As: "number"}
	rules := compile(t,
		Field{Name: `z"`, Select: "h2", As: "number"},
		Field{Name: "plain", Select: "h2"},
		Field{Name: "list", Select: "b", All: true, As: "number"},
		Field{Name: "groups", Select: "p", All: true, Fields: []Field{count}},
		Field{Name: "group", Select: "p + p", Fields: []Field{count}},
		Field{Name: "unread", Select: "b", All: true, As: "url"},
	)
	values := rules.Read(Source{Page: parse(t, "<h2>1</h2><p><b>some</b><p><b>2,5</b>")}).Values
	want := `{"z\"":1,"list":[null,2.5],"groups":[null,{"n":2.5}],"group":{"n":2.5}}`
	if got := string(rules.Parsed(values)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := rules.Parsed(Values{{Name: "list", List: []string{"some"}}}); got != nil {
		t.Errorf("with nothing to read, got %s", got)
	}
}

func TestFieldsWithoutAsCostNothing(t *testing.T) {
	rules, values := compile(t, Field{Name: "v", Select: "p"}), Values{{Name: "v", Text: "1850"}}
	if n := testing.AllocsPerRun(10, func() { rules.Parsed(values) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestLongTextStaysUnread(t *testing.T) {
	if got := readAs(t, "date", "1850 "+strings.Repeat("word ", maxParsedText)); got != "null" {
		t.Errorf("got %s", got)
	}
}

var validEDTF = func() *regexp.Regexp {
	const (
		point  = `-?\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?[~?%]?`
		single = `(` + point + `|\d\d[\dX]X)`
		member = `(-?\d{4}(-\d\d){0,2}|\d\d[\dX]X|-?\d{4}\.\.-?\d{4})`
		list   = member + `(,` + member + `)+`
	)
	return regexp.MustCompile(`^(` + single + `|(\.\.|` + point + `)/` + point + `|` + point + `/\.\.|\{` + list + `\}|\[` + list + `\])$`)
}()

func fuzzReading(f *testing.F, kind string, check func(t *testing.T, reading []byte)) {
	for _, row := range examples(f, kind) {
		f.Add(row[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := readAs(t, kind, text); got != "null" && check != nil {
			check(t, []byte(got))
		}
	})
}

func FuzzDate(f *testing.F) {
	fuzzReading(f, "date", func(t *testing.T, reading []byte) {
		var d struct {
			EDTF             string
			Earliest, Latest *int
		}
		if err := json.Unmarshal(reading, &d); err != nil || !validEDTF.MatchString(d.EDTF) ||
			d.Earliest == nil && d.Latest == nil || d.Earliest != nil && d.Latest != nil && *d.Earliest > *d.Latest {
			t.Errorf("got %s (%v)", reading, err)
		}
	})
}

func FuzzDimensions(f *testing.F) {
	fuzzReading(f, "dimensions", func(t *testing.T, reading []byte) {
		if !strings.Contains(string(reading), `_mm":`) || strings.Contains(string(reading), `_mm":-`) {
			t.Errorf("got %s", reading)
		}
	})
}

func FuzzPerson(f *testing.F) {
	fuzzReading(f, "person", func(t *testing.T, reading []byte) {
		var p struct {
			Name       string
			Born, Died int
		}
		if err := json.Unmarshal(reading, &p); err != nil || p.Name == "" || p.Died != 0 && p.Died < p.Born {
			t.Errorf("got %s (%v)", reading, err)
		}
	})
}

func FuzzCaption(f *testing.F) { fuzzReading(f, "caption", nil) }
func FuzzNumber(f *testing.F)  { fuzzReading(f, "number", nil) }
