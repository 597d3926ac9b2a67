package testenv

import (
	"os"
	"testing"

	"github.com/dredgehq/dredge/browser"
)

// Chrome returns the path of the Chrome that dredge would use.
func Chrome(t testing.TB) string {
	t.Helper()
	path, err := browser.Find(os.Getenv("DREDGE_CHROME"))
	if err != nil {
		Missing(t, "Chromium")
	}
	return path
}
