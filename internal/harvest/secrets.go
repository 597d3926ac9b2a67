package harvest

import (
	"html"
	"net/url"
	"slices"
	"strings"
)

// spellings returns a secret as it may stand in a page, a URL or JSON.
func spellings(secret string) []string {
	quoted := string(encode(secret))
	all := []string{secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret), quoted[1 : len(quoted)-1],
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)}
	slices.Sort(all)
	return slices.Compact(all)
}
