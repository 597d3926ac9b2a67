package fetch

import (
	"bytes"
	"net/http"
	"regexp"
)

// A challenge page is small. A larger one that mentions a CAPTCHA has it in a contact form.
const maxChallenge = 64 << 10

var (
	challengeTitle  = regexp.MustCompile(`(?i)<title[^>]*>\s*(just a moment|attention required|checking your browser|making sure you(&#39;|')re not a bot|are you a (robot|human)\??\s*<|(human|bot) verification|verify(ing)? (that )?you are (a )?human|security check(point)?\s*<|ddos-guard|pardon our interruption|access denied\s*<|captcha\s*<|robot check)`)
	challengeScript = regexp.MustCompile(`(?i)_cf_chl_opt|cf-browser-verification|captcha-delivery\.com|id="px-captcha"|Incapsula incident ID|id="anubis_challenge"|awsWafCookieDomainList|(verify|prove|confirm) (that )?you are (a human|human|not a (ro)?bot)[^<]{0,40}</h[12]`)
)

// ErrChallenge means that a site sent its test for human visitors in place of a page.
var ErrChallenge = lasting("the site asks for proof that a person is visiting, which dredge does not give")

// isChallenge reports whether a response is a site's test for human visitors, in place of its page.
func isChallenge(header http.Header, body []byte) bool {
	if header.Get("Cf-Mitigated") == "challenge" || header.Get("X-Amzn-Waf-Action") != "" {
		return true
	}
	if len(body) > maxChallenge {
		return false
	}
	// The expressions are slow, and most pages have none of their words.
	lower := bytes.ToLower(body)
	for _, word := range []string{"moment", "attention req", "browser", "robot", " bot", "human", "security check", "ddos", "interruption", "denied", "captcha", "_cf_chl", "incapsula", "anubis", "awswaf"} {
		if bytes.Contains(lower, []byte(word)) {
			return challengeTitle.Match(body) || challengeScript.Match(body)
		}
	}
	return false
}
