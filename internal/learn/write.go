package learn

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dredgehq/dredge/extractors"
	"github.com/dredgehq/dredge/internal/recipe"
)

func fieldOf(css string) extractors.Field { return extractors.Field{Select: css} }

var plainScalar = regexp.MustCompile(`^(?:\pL|\.\pL)(?:[\pL\pN ._>+/-]*[\pL\pN])?$`)

// quote writes a text so that YAML reads it back as it is, in any context.
func quote(text string) string {
	switch {
	case plainScalar.MatchString(text) && !strings.EqualFold(text, "null"):
		return text
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), !strings.ContainsAny(text, `\"`):
		return strconv.Quote(text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// scalar also keeps a value from being read as a variable.
func scalar(text string) string { return quote(strings.ReplaceAll(text, "${", "$${")) }

// comment keeps a text on its line.
func comment(text string) string {
	return "# " + strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// ruleText is a field as a recipe spells it.
func ruleText(f extractors.Field) string {
	flag := map[bool]string{true: "true"}
	var keys []string
	for _, pair := range [][2]string{
		{"label", f.Label}, {"meta", f.Meta}, {"from", f.From}, {"select", f.Select}, {"attr", f.Attr}, {"match", f.Match},
		{"split", f.Split}, {"all", flag[f.All]}, {"required", flag[f.Required]}, {"as", f.As}, {"dc", f.DC},
	} {
		if pair[1] != "" {
			keys = append(keys, pair[0]+": "+scalar(pair[1]))
		}
	}
	if len(keys) == 1 && f.Select != "" {
		return scalar(f.Select)
	}
	return "{" + strings.Join(keys, ", ") + "}"
}

var notInName = regexp.MustCompile(`[^\pL\p{Nd}_-]+`)

// collectionName makes a text fit to name a collection.
func collectionName(text string) string {
	name := strings.Trim(firstRunes(notInName.ReplaceAllString(text, "-"), 24), "-_")
	if _, err := (recipe.Bundle{Source: "name: " + quote(name) + "\nurls: [https://museum.example/]\ncapture: [text]"}).Recipe(); err != nil {
		return "collection"
	}
	return name
}

// write fills in r.Recipe, and has the recipe reader prove that it says what was learnt.
func (r *Result) write(o Options, way string, urls []string) error {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(fmt.Sprintf(format, args...) + "\n") }
	line("# Written by dredge learn, and yours to edit. `dredge try` shows what it gives.\n")
	line("name: %s  # the collection's name in your store", quote(collectionName(o.Name)))
	if o.Start != "" {
		line("start: %s\n", scalar(o.Start))
		if way = strings.TrimSpace(way); way != "" {
			line("%s\n", way)
		}
	} else {
		line("\n# The pages to harvest. For a list in a spreadsheet, write urls: {file: objects.csv}\nurls:")
		for _, url := range urls {
			line("  - %s", scalar(url))
		}
		line("")
	}
	line("record:")
	if r.ID != "" {
		line("  id: %s  # the field that tells one record from another", scalar(r.ID))
	}
	line("  fields:")
	for _, f := range r.Fields {
		line("    %s", comment(fmt.Sprintf("%s, as in “%s”", strings.ToUpper(f.How[:1])+f.How[1:], shorten(f.Example, 50))))
		if f.Sureness == Unsure {
			for _, doubt := range f.Doubts {
				line("    %s", comment("Check: "+doubt))
			}
		}
		line("    %s: %s", quote(f.Name), ruleText(f.rule))
	}
	if r.Images != "" {
		line("  images: %s  # saved at the largest size that the page offers", scalar(r.Images))
	}
	r.Recipe = b.String()

	read, err := recipe.Bundle{File: "recipe", Source: r.Recipe}.Recipe()
	if err != nil {
		return fmt.Errorf("what was learnt makes no valid recipe: %w\n\n%s", err, r.Recipe)
	}
	for i, f := range r.Fields {
		if i >= len(read.Record.Fields) || read.Record.Fields[i].Name != f.Name || ruleText(read.Record.Fields[i]) != ruleText(f.rule) {
			return fmt.Errorf("the rule for %q cannot be written in a recipe: %s", f.Name, ruleText(f.rule))
		}
	}
	return nil
}
