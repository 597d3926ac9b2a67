package date

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type point struct {
	year, month, day int
	circa, doubtful  bool
	open             bool // the span runs on beyond this point
}

func (p point) compare(q point) int {
	if p.year != q.year || p.month == 0 || q.month == 0 {
		return cmp.Compare(p.year, q.year)
	}
	if p.month != q.month || p.day == 0 || q.day == 0 {
		return cmp.Compare(p.month, q.month)
	}
	return cmp.Compare(p.day, q.day)
}

func (p point) qualifier() string {
	switch {
	case p.circa && p.doubtful:
		return "%"
	case p.circa:
		return "~"
	case p.doubtful:
		return "?"
	}
	return ""
}

func (p point) String() string {
	if p.open {
		return ".."
	}
	text := fmt.Sprintf("%.4d", p.year)
	for _, n := range []int{p.month, p.day} {
		if n > 0 {
			text += fmt.Sprintf("-%02d", n)
		}
	}
	return text + p.qualifier()
}

// calendarYear counts as people do, with no year 0.
func (p point) calendarYear() *int {
	switch {
	case p.open:
		return nil
	case p.year <= 0:
		return new(p.year - 1)
	}
	return new(p.year)
}

type span struct {
	from, to point
	setting  bool // a period or dynasty
}

func (s span) holds(t span) bool {
	return s.from.year <= t.from.year && t.to.year <= s.to.year
}

func (s span) String() string {
	if s.from == s.to {
		return s.from.String()
	}
	if f, t := s.from, s.to; f.year > 0 && f.month+t.month == 0 && !f.open && !t.open && f.qualifier()+t.qualifier() == "" {
		switch {
		case f.year%10 == 0 && t.year == f.year+9:
			return f.String()[:3] + "X"
		case f.year%100 == 0 && t.year == f.year+99:
			return f.String()[:2] + "XX"
		}
	}
	return s.from.String() + "/" + s.to.String()
}

// hull is the shortest span that holds them all.
func hull(spans []span) span {
	all := spans[0]
	for _, s := range spans[1:] {
		early, late := all.from.open || s.from.open, all.to.open || s.to.open
		if c := s.from.compare(all.from); c < 0 || c == 0 && s.from.month == 0 && all.from.month > 0 {
			all.from = s.from
		}
		if c := s.to.compare(all.to); c > 0 || c == 0 && s.to.month == 0 && all.to.month > 0 {
			all.to = s.to
		}
		all.from.open, all.to.open = early, late
	}
	return all
}

// set writes several spans between brackets. Readers of EDTF refuse a set with
// qualifiers or mixed precisions in it; rather than lose either, set then writes the hull.
func set(spans []span, brackets string) string {
	slices.SortStableFunc(spans, func(a, b span) int { return a.from.compare(b.from) })
	var members []string
	for _, s := range spans {
		member := s.String()
		if strings.ContainsAny(member, "~?%") || s.from.open || s.to.open || s.from != s.to && s.from.month+s.to.month > 0 {
			return hull(spans).String()
		}
		member = strings.Replace(member, "/", "..", 1)
		if !slices.Contains(members, member) {
			members = append(members, member)
		}
	}
	if len(members) == 1 {
		return spans[0].String()
	}
	return brackets[:1] + strings.Join(members, ",") + brackets[1:]
}
