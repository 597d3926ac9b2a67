package record

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const recording = `{"title": "Museum", "steps": [
{"type": "setViewport", "width": 900},
{"type": "navigate", "url": "https://museum.example/login"},
{"type": "click", "selectors": [["aria/ACCEPT"], ["div > button"], ["text/Accept"]]},
{"type": "click", "selectors": [["aria/User name"]]},
{"type": "change", "value": "ada", "selectors": [["aria/User name"], ["text/ada"]]},
{"type": "keyDown", "key": "Tab"},
{"type": "change", "value": "hunter2", "selectors": [["text/hunter2"], ["xpath///*[@id=\"f2\"]"]]},
{"type": "keyDown", "key": "Enter", "assertedEvents": [{"type": "navigation", "url": "https://museum.example/search?k=hunter2"}]},
{"type": "change", "value": "${ship}", "selectors": [["search-box", "input.words"], ["pierce/input.words"]]},
{"type": "change", "value": "oil", "selectors": [["aria/Medium[role=\"combobox\"]"], ["form > select"]]},
{"type": "click", "selectors": [["pierce/#go"]], "assertedEvents": [{"type": "navigation", "url": "https://museum.example/hits"}]},
{"type": "customStep", "name": "x"},
{"type": "click", "selectors": [["aria/Next page", "aria/[role=\"image\"]"], ["nav li:nth-of-type(7) > a"]]},
{"type": "click", "selectors": [["aria/A harbour"], ["#hits > li:nth-of-type(3) > a > img"]]},
{"type": "click", "selectors": ["#zoom"]}
]}`

func TestImportCarriesOverALogInASearchAndAList(t *testing.T) {
	r, err := Import(strings.NewReader(recording))
	wantLines(t, r, err,
		"start: https://museum.example/search\n", "- goto: https://museum.example/login\n    - click: text=Accept\n    - set: {field: label=User name, value: ada}\n",
		`{field: "xpath=//*[@id=\"f2\"]", value: "${secret.PASSWORD}"}`, "- press: Enter",
		`{field: search-box input.words, value: "$${ship}"}`, "{field: label=Medium, each: option}", `submit: "#go"`,
		"next: text=Next page", `item: "#hits > li"`, `open: "> a"`,
		"# Note: Step 12 (customStep) is not carried over", "# Note: Step 15 (click #zoom) is not carried over")
	if strings.Contains(r.YAML, "hunter2") || strings.Count(r.YAML, "not carried over") != 2 {
		t.Errorf("the recipe holds the password, or leaves out too much:\n%s", r.YAML)
	}
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(recording, "\n", "\r\n"))
	if again, err := Import(strings.NewReader(saved)); err != nil || again.YAML != r.YAML {
		t.Errorf("as UTF-16 it gives %v:\n%s", err, again.YAML)
	}
}

func TestImportSaysWhatIsWrong(t *testing.T) {
	for source, want := range map[string]string{
		"":                       "line 1 is not JSON",
		"[]":                     `no "steps"`,
		`{"steps": [7]}`:         "step 1 is not",
		strings.Repeat("[", 1e5): "not JSON",
		`{"steps": [{"type": "navigate", "url": "chrome://newtab"}]}`:          "never opens",
		`{"steps": [` + strings.Repeat(`{"type": "keyUp"},`, maxSteps) + `1]}`: "the most is 1000",
		strings.Repeat(" ", maxRecording+1):                                    "larger than 8 MB",
	} {
		if _, err := Import(strings.NewReader(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", source, err, want)
		}
	}
}
