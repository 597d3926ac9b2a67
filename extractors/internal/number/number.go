// Package number reads a number as people write it, whichever way round they use points and commas.
package number

import (
	"encoding/json"
	"regexp"
	"strings"
)

const currency = `[$€£¥]|eur|usd|gbp|chf`

var (
	// Only known units may follow, since an unknown word may multiply: "3 Mio.".
	amount = regexp.MustCompile(`(?i)^(?:(?:` + currency + `) ?)?([-+−]?)([\d.,'’ ]*\d)(?:[.,][-–])?` +
		`(?: ?(?:` + currency + `|%|mm|cm|km|kg|mg|g|lbs?|oz|in|ft|pp|pages|seiten|items|pieces)\.?)?$`)
	plain   = regexp.MustCompile(`^\d*$`)
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+|(?:['’]\d{3})+)$`)
	either  = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// Parse keeps every digit. "1,234" is a thousand in London and one in Paris, so it stays unread.
func Parse(text string) (json.Number, bool) {
	m := amount.FindStringSubmatch(text)
	if m == nil || len(m[2]) > 40 || either.MatchString(m[2]) {
		return "", false
	}
	whole, fraction := m[2], ""
	if i := strings.LastIndexAny(whole, ".,"); i >= 0 && strings.Count(whole, whole[i:i+1]) == 1 {
		whole, fraction = whole[:i], whole[i+1:]
	}
	if !plain.MatchString(fraction) || !plain.MatchString(whole) && !grouped.MatchString(whole) {
		return "", false
	}
	digits := strings.TrimLeft(separators.Replace(whole), "0")
	if digits == "" {
		digits = "0"
	}
	if fraction != "" {
		digits += "." + fraction
	}
	if m[1] != "" && m[1] != "+" {
		digits = "-" + digits
	}
	return json.Number(digits), true
}

var separators = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
