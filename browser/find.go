package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrNoChrome means that Chrome is not installed or does not start.
var ErrNoChrome = errors.New("no working Chrome")

// Find returns the path of the named Chrome or, given "", of one on this
// machine. A headless shell comes first, as it needs less than half the CPU.
func Find(name string) (string, error) {
	if name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("%w: %q is not a program; point --chrome or DREDGE_CHROME at Chrome or Chromium", ErrNoChrome, name)
		}
		return path, nil
	}
	for _, candidate := range append(shells(), windowed()...) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: install Chromium (on Debian: apt install chromium-headless-shell; `make demo` in dredge's folder does it without root), or give its path with --chrome", ErrNoChrome)
}

func shells() []string {
	names := []string{"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "headless_shell"}
	cache := os.Getenv("XDG_CACHE_HOME")
	if home, err := os.UserHomeDir(); cache == "" && err == nil {
		cache = filepath.Join(home, ".cache")
	}
	if cache != "" {
		names = append(names, filepath.Join(cache, "dredge", "tools", "bin", names[0]))
	}
	return names
}

func windowed() []string {
	return []string{
		"chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome", "microsoft-edge",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		`C:\Program Files\Google\Chrome\Application\chrome.exe`,
		`C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe`,
	}
}
