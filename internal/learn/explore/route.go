package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A route is one way to the records.
type route struct {
	*list
	start          string
	levels, inputs []string // lines of the recipe
	submit, expect string
	partial        bool // it may well miss records, so another is worth looking for
	allSeen        bool // every hit that it leads to has been seen
	notes          []string
}

func (r *route) input(why, format string, values ...any) {
	r.inputs = append(r.inputs, commented("    - {"+fmt.Sprintf(format, values...)+"}", why))
}

var plainScalar = regexp.MustCompile(`^[A-Za-z0-9.][\w.=+> -]*$`)

// scalar writes text so that YAML, in a block or between braces, and then a recipe read it back unchanged.
func scalar(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "${", "$${")
	if plainScalar.MatchString(text) && !strings.HasSuffix(text, " ") && !strings.EqualFold(text, "null") {
		return text
	}
	quoted := strconv.Quote(text)
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return quoted
}

// commented adds a comment, in which any text from a site has been quoted with %q.
func commented(line, why string) string {
	return fmt.Sprintf("%-34s # %s", line, why)
}

func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit]) + "…"
}

var positionKey = regexp.MustCompile(`(?i)^(?:pos|position|index|idx|row|hit|offset)$`)

func (h *hunt) write(r *route) string {
	var sections []string
	var lines []string
	key := func(name, value, why string) {
		if value != "" {
			lines = append(lines, commented("  "+name+": "+scalar(value), why))
		}
	}
	section := func(name string) {
		if len(lines) > 0 {
			sections, lines = append(sections, name+":\n"+strings.Join(lines, "\n")+"\n"), nil
		}
	}
	if len(h.steps) > 0 {
		lines = slices.Concat([]string{"  steps:"}, h.steps)
	}
	section("session")
	lines = slices.Clone(r.levels)
	section("browse")
	if len(r.inputs) > 0 {
		lines = slices.Concat([]string{"  inputs:"}, r.inputs)
	}
	key("submit", r.submit, "sends the search")
	key("total", r.total, "where the site says how many hits there are")
	key("expect", r.expect, "how many records it holds in all")
	if r.cap > 0 {
		key("cap", strconv.Itoa(r.cap), "the most hits that it shows")
	}
	section("search")
	item, open := h.name(r.list)
	key("item", item, "one hit in a list")
	key("open", open, "the link to its own page")
	key(r.turnKey, r.turn, map[string]string{"next": "leads to the next page", "more": "adds hits to the list", "scroll": "the list grows as it scrolls"}[r.turnKey])
	key("empty", r.empty, "shown when nothing is found")
	if len(r.model.query) == 1 && !hasDigit(strings.Join(r.model.segments, "")) {
		for name := range r.model.query {
			if positionKey.MatchString(name) {
				key("session_links", "true", "a link names only a place in this search")
			}
		}
	}
	section("results")
	return strings.Join(sections, "\n")
}
