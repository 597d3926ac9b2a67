//go:build unix && !linux && !darwin

package disk

import "errors"

func renameExclusive(_, _ string) error { return errors.ErrUnsupported }
