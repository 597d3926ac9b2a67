package browser

import (
	"context"
	"encoding/json"
	"fmt"
)

// Route moves a single-page application to an address that differs from the
// tab's only after the "#", as a link does. The document stays, and with it
// whatever the page does not clear. It reports false for any other address.
func (t *Tab) Route(ctx context.Context, url string) (bool, error) {
	address, err := json.Marshal(url)
	if err != nil {
		return false, err
	}
	t.watch.mark()
	// Replacing keeps the history short, and the empty fragment keeps a bare address from loading anew.
	moved, err := t.evaluate(ctx, "", fmt.Sprintf(`(url => url.split('#')[0] === location.href.split('#')[0]
		&& (dredge.mark(), location.replace(url.includes('#') ? url : url + '#'), true))(%s)`, address), true)
	return err == nil && string(moved.Value) == "true", err
}
