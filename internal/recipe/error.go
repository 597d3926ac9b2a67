package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxErrors = 50

// An Error is one fault in a recipe. Line and Column count from 1, and are 0
// where the file as a whole is at fault.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// join returns the faults in the file's order. An alias repeats its anchor's faults.
func join(faults []Error) error {
	slices.SortStableFunc(faults, func(a, b Error) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	faults = slices.Compact(faults)
	var errs []error
	for _, fault := range faults {
		if len(errs) == maxErrors {
			errs = append(errs, &Error{File: fault.File, Message: fmt.Sprintf("and %d more faults", len(faults)-maxErrors)})
			break
		}
		errs = append(errs, &fault)
	}
	return errors.Join(errs...)
}

// nearest returns the choice that word is likely a slip for, or "".
func nearest(word string, choices []string) string {
	typed := []rune(strings.ToLower(strings.TrimSpace(word)))
	best, least := "", min(2, len(typed)/3)+1
	for _, choice := range choices {
		if len(typed) > 64 || len(choice) > 4*len(typed)+8 {
			continue
		}
		if d := distance(typed, []rune(strings.ToLower(choice))); d < least {
			best, least = choice, d
		}
	}
	return best
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b []rune) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range b {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(above[j+1]+1, row[j]+1, above[j]+change)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// suggest ends a message about a word that is none of the choices.
func suggest(word string, choices []string) string {
	if near := nearest(word, choices); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "use " + oneOf(choices)
}

func oneOf(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
