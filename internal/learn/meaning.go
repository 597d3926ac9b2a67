package learn

import (
	"regexp"
	"slices"
	"strings"
)

var (
	nameBreaks = regexp.MustCompile(`[^\pL\pN]+`)
	hasYear    = regexp.MustCompile(`(?i)\d{3,4}|\d(?:st|nd|rd|th)\b|century|jahrh|eeuw|siècle`)
	hasSize    = regexp.MustCompile(`(?i)\d\s*(?:[x×]\s*\d|(?:mm|cm|m|in|inches)\b)`)
	isAddress  = regexp.MustCompile(`^https?://\S+$`)
)

// meanings go by a field's whole name. A reading also needs most values to have its look.
var meanings = []struct {
	names, dc, as string
	look          *regexp.Regexp
}{
	{"title titel titre object_title", "title", "", nil},
	{"creator creators artist artists maker makers author authors photographer painter künstler kunstenaar vervaardiger artiste auteur", "creator", "", nil},
	{"date year dated created date_made date_created datierung datum datering", "date", "date", hasYear},
	{"acquired date_acquired acquisition_date published", "", "date", hasYear},
	{"dimensions measurements size maße masse afmetingen", "", "dimensions", hasSize},
	{"number object_number accession_number inventory_number reference identifier id inventarnummer objectnummer", "identifier", "", nil},
	{"subject subjects keywords tags themes schlagworte trefwoorden", "subject", "", nil},
	{"description summary abstract beschreibung beschrijving", "description", "", nil},
	{"type object_type classification", "type", "", nil},
	{"medium materials material technique", "format", "", nil},
	{"rights licence license copyright", "rights", "", nil},
	{"publisher", "publisher", "", nil},
	{"language", "language", "", nil},
}

// slug turns a heading or a label into lower-case words joined by underscores.
func slug(text string) string {
	return strings.Trim(nameBreaks.ReplaceAllString(strings.ToLower(text), "_"), "_")
}

// addMeaning sets "as" and "dc" where the field's name and values leave no doubt.
func (f *Field) addMeaning() {
	mostly := func(look *regexp.Regexp) bool {
		count := 0
		for _, value := range f.values {
			count += btoi(look.MatchString(value))
		}
		return count*2 > len(f.values)
	}
	if mostly(isAddress) {
		f.rule.As = "url"
	}
	for _, m := range meanings {
		if !slices.Contains(strings.Fields(m.names), slug(f.Name)) || m.look != nil && !mostly(m.look) {
			continue
		}
		if m.dc != f.Name {
			f.rule.DC = m.dc
		}
		if m.as != "" {
			f.rule.As = m.as
		}
	}
}
