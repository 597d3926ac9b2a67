package pdfa

import (
	"cmp"
	_ "embed"
	"math"
	"strings"
	"text/template"
	"time"
	"unicode"
)

//go:embed xmp.xml
var xmpSource string

var xmpTemplate = template.Must(template.New("xmp").Parse(xmpSource))

type description struct {
	Mark                                        string
	Title, URL, Rights, Time, Creator, Producer string
	Part, Conformance                           string // empty without a claim
}

const pdfDate = "D:20060102150405+00'00'"

// describe writes XMP and Info from the same values. It comes last, when the claim is settled.
func (c *conversion) describe(catalog *value, o Options) {
	chrome := func(key string) string { return cleanText(c.at(c.info, key).unicode(), maxText) }
	d := description{
		Mark:     "\uFEFF",
		Title:    cmp.Or(cleanText(o.Title, maxText), chrome("/Title"), cleanText(o.URL, maxText)),
		URL:      cleanText(o.URL, math.MaxInt),
		Rights:   cleanText(o.Rights, math.MaxInt),
		Creator:  chrome("/Creator"),
		Producer: cmp.Or(cleanText(o.Producer, maxText), chrome("/Producer")),
	}
	info := value{kind: kindDict}
	for _, entry := range [][2]string{{"/Title", d.Title}, {"/Creator", d.Creator}, {"/Producer", d.Producer}} {
		if entry[1] != "" {
			info.set(entry[0], textString(entry[1]))
		}
	}
	if when := c.captureTime(o); !when.IsZero() {
		d.Time = when.Format(time.RFC3339)
		info.set("/CreationDate", textString(when.Format(pdfDate)))
		info.set("/ModDate", textString(when.Format(pdfDate)))
	}
	if len(c.faults) == 0 {
		d.Part, d.Conformance = c.level.part(), c.level.conformance()
	}
	var xmp strings.Builder
	_ = xmpTemplate.Execute(&xmp, d) // strings into a Builder cannot fail
	catalog.set("/Metadata", c.add(plainStream("<</Type /Metadata /Subtype /XML>>", xmp.String())))
	c.trailer.set("/Info", c.add(info))
}

func (c *conversion) captureTime(o Options) time.Time {
	if when := o.Time.UTC(); !when.IsZero() && when.Year() > 0 && when.Year() <= 9999 {
		return when
	}
	when, _ := time.Parse(pdfDate, c.at(c.info, "/CreationDate").unicode())
	return when
}

// cleanText gives at most limit characters that XML can hold and gives back unchanged.
func cleanText(s string, limit int) string {
	s = strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case unicode.IsControl(r):
			return ' '
		case r == 0xFFFE || r == 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n")))
	if len(s) > limit {
		if runes := []rune(s); len(runes) > limit {
			return string(runes[:limit-1]) + "…"
		}
	}
	return s
}
