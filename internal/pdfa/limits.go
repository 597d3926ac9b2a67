package pdfa

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// The limits of ISO 19005-2, clause 6.1.13.
const (
	maxString   = 32767
	maxName     = 127
	maxObjects  = 8388607
	maxSaves    = 28
	minPageSide = 3
	maxPageSide = 14400
	maxReal     = 3.402e38
	minReal     = 1.176e-38
)

// Limits on the work that one file can cause.
const (
	maxValueDepth     = 64
	maxReferenceDepth = 1000
	maxItems          = 4 << 20  // in one array or dictionary
	maxInflated       = 64 << 20 // bytes in one stream
	maxInflationRatio = 50       // all streams together get maxInflated and this many times the file
	maxText           = 8000     // characters, which fit maxString even as surrogate pairs
)

// limitObjects applies the rules that hold for an object whatever it is for.
func (c *conversion) limitObjects() {
	// Info is written anew.
	if n := c.trailer.get("/Info"); n.is(kindRef) && c.resolve(n).is(kindDict) && c.resolve(n).get("/Type") == nil {
		c.info, c.objects[n.index()] = c.resolve(n), nil
	}
	for _, v := range c.objects {
		if v == nil {
			continue
		}
		if v.get("/Subtype").String() == "/Link" && tooLong(v.get("/A").get("/URI")) {
			// The annotation stays, because the tags refer to it.
			v.remove("/A")
			c.droppedLinks++
		}
		c.limit(v, "")
		if v.kind != kindStream {
			continue
		}
		if v.get("/F") != nil || v.get("/FFilter") != nil || v.get("/FDecodeParms") != nil {
			c.refuse("it keeps content in another file")
		}
		if filter := c.at(v, "/Filter"); filter != nil && filter.String() != "/FlateDecode" && filter.String() != "/DCTDecode" {
			c.refuse("it uses a filter that dredge does not know: %s", appendValue(nil, filter))
		}
	}
}

func tooLong(v *value) bool {
	return v.is(kindString) && len(v.text) > maxString && len(v.bytes()) > maxString
}

// limit brings v, the value of key, within PDF/A's limits, and reports whether that changed it.
func (c *conversion) limit(v *value, key string) (changed bool) {
	was := v.text
	switch v.kind {
	case kindNumber:
		// No shorter number can be out of range.
		if len(v.text) >= 10 {
			limitNumber(v)
		}
	case kindName:
		if len(v.text) > maxName || !plainASCII(v.text) {
			limitName(v)
		}
	case kindString:
		if !tooLong(v) {
			break
		}
		if key != "/Alt" && key != "/Title" && key != "/Contents" && key != "/T" && key != "/Desc" && key != "/Lang" {
			c.refuse("it holds a string of more than 32,767 bytes")
			break
		}
		*v = textString(cleanText(v.unicode(), maxText))
		c.warn("a description or bookmark in the PDF is cut to 8,000 characters, to fit PDF/A")
	case kindRef:
		// Such a reference would come to mean an object that is added here.
		if n := v.index(); n < 0 || n >= c.read {
			*v = word("null")
		}
	case kindArray, kindDict, kindStream:
		for i := range v.items {
			if key = ""; v.kind != kindArray && i%2 == 1 {
				key = v.items[i-1].text
			}
			changed = c.limit(&v.items[i], key) || changed
		}
		return changed
	}
	return v.text != was
}

func plainASCII(name string) bool {
	for i := range len(name) {
		if name[i] == '#' || name[i] > '~' {
			return false
		}
	}
	return true
}

func limitNumber(v *value) {
	point := strings.Contains(v.text, ".")
	if point && len(v.text) < 38 {
		return
	}
	switch n := v.number(); {
	case math.Abs(n) > maxReal:
		v.text = fmt.Sprintf("%.1f", math.Copysign(maxReal, n))
	case n != 0 && math.Abs(n) < minReal:
		v.text = "0"
	case !point && (n > math.MaxInt32 || n < math.MinInt32):
		v.text += ".0"
	}
}

// limitName replaces a name that is too long, or is not UTF-8, with its hash.
// A link and its destination get the same hash, and so still meet.
func limitName(v *value) {
	var plain []byte
	for s := v.text[1:]; s != ""; {
		if len(s) >= 3 && s[0] == '#' && hexDigit(s[1]) >= 0 && hexDigit(s[2]) >= 0 {
			plain, s = append(plain, byte(hexDigit(s[1])<<4|hexDigit(s[2]))), s[3:]
		} else {
			plain, s = append(plain, s[0]), s[1:]
		}
	}
	if len(plain) > maxName || !utf8.Valid(plain) {
		v.text = fmt.Sprintf("/%x", sha256.Sum256(plain))
	}
}

// spend charges the budget for table entries and edits, which a few bytes of the file can ask for.
func (c *conversion) spend(entries int) bool {
	if c.budget -= 64 * entries; c.budget < 0 {
		c.refuse("%v", errTooLarge)
	}
	return c.budget >= 0
}
