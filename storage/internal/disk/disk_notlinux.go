//go:build !linux

package disk

// WholeSync returns nil: only Linux can sync one file system and wait for it.
func WholeSync(string) func() error { return nil }
