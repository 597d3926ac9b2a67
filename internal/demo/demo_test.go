package demo

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func get(h http.Handler, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w
}

// searchAll turns every page of a search.
func searchAll(t *testing.T, h http.Handler, form string) (numbers []string, total int) {
	t.Helper()
	for page := 1; ; page++ {
		var found results
		if err := json.NewDecoder(get(h, fmt.Sprintf("/api/search?%s&page=%d", form, page)).Body).Decode(&found); err != nil {
			t.Fatalf("page %d of %s: %v", page, form, err)
		}
		for _, w := range found.Works {
			numbers = append(numbers, w.Number)
		}
		if page >= found.Pages {
			return numbers, found.Total
		}
	}
}

func TestLargestCollectionExtendsTheDefaultWithDistinctNumbers(t *testing.T) {
	works := Works(MaxWorks)
	if !reflect.DeepEqual(works[:DefaultWorks], Works(0)) {
		t.Error("the default collection is not the start of the largest")
	}
	seen := map[string]bool{}
	for _, w := range works {
		if seen[w.Number] || strings.Contains(w.Title, "%") {
			t.Fatalf("repeated number or garbled title: %+v", w)
		}
		seen[w.Number] = true
	}
}

func TestSearchFindsExactlyWhatMatches(t *testing.T) {
	h := Handler(0)
	for form, matches := range map[string]func(Work) bool{
		"q=&type=":          func(Work) bool { return true },
		"type=Print":        func(w Work) bool { return w.Type == "Print" },
		"from=1800&to=1850": func(w Work) bool { return w.Year >= 1800 && w.Year <= 1850 },
		"from=0":            func(w Work) bool { return w.Date != "" },
		"number=c1":         func(w Work) bool { return strings.HasPrefix(w.Number, "C1") },
		"q=VASE+cobalt":     func(w Work) bool { return strings.HasPrefix(w.Title, "Cobalt Vase") },
	} {
		var want []string
		for _, w := range Works(0) {
			if matches(w) {
				want = append(want, w.Number)
			}
		}
		if got, total := searchAll(t, h, form); len(want) == 0 || !slices.Equal(got, want) || total != len(want) {
			t.Errorf("%s finds %v and states %d, want %v", form, got, total, want)
		}
	}
	if _, dated := searchAll(t, h, "from=0"); dated == DefaultWorks {
		t.Error("no work is undated")
	}
}

func TestCappedSiteStatesTheTrueTotal(t *testing.T) {
	h := Capped(100, 30)
	if got, total := searchAll(t, h, "q="); len(got) != 30 || total != 100 {
		t.Errorf("shows %d of %d, want 30 of 100", len(got), total)
	}
	if !strings.Contains(get(h, "/").Body.String(), `id="number"`) {
		t.Error("the form has no input for numbers")
	}
}

func TestStatuses(t *testing.T) {
	h, number := Handler(1), Works(1)[0].Number
	for path, want := range map[string]int{
		"/": 200, "/robots.txt": 200, "/static/search.js": 200, "/object/" + number: 200,
		"/api/object/" + number: 200, "/api/search?page=99": 200, "/api/search?page=-1": 200,
		"/api/search?from=soon": 400, "/object/X1": 404, "/picture/" + number + "/9.jpg": 404, "/shop": 404,
	} {
		if got := get(h, path).Code; got != want {
			t.Errorf("%s answers %d, want %d", path, got, want)
		}
	}
}

func TestEachWorkHasItsOwnLastingPicture(t *testing.T) {
	works, seen := Works(0), map[[32]byte]bool{}
	for i := range works {
		sum := sha256.Sum256(picture(&works[i], 80).Pix)
		if seen[sum] || sum != sha256.Sum256(picture(&works[i], 80).Pix) {
			t.Fatalf("%s: the picture is another work's, or differs each time", works[i].Number)
		}
		seen[sum] = true
	}
}

func TestPicturesHaveTheirStatedWidths(t *testing.T) {
	h := Handler(len(kinds))
	for _, w := range Works(len(kinds)) {
		for file, width := range pictureWidths {
			img, err := jpeg.Decode(get(h, "/picture/"+w.Number+"/"+file).Body)
			if err != nil || img.Bounds().Dx() != width {
				t.Errorf("%s/%s is not a JPEG %d wide: %v", w.Number, file, width, err)
			}
		}
	}
}

func BenchmarkLargestPicture(b *testing.B) {
	h, works := Handler(0), Works(0)
	for i := 0; b.Loop(); i++ {
		get(h, "/picture/"+works[i%len(works)].Number+"/640.jpg")
	}
}
