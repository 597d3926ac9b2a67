package main

import (
	"bytes"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"
)

// allowExec is a permission of the process, and never travels with a run.
var allowExec atomic.Bool

// registerExec adds --allow-exec, and has a run on this machine refused before its first request if it needs the flag.
func (a *app) registerExec(root *cobra.Command) {
	allowed := root.PersistentFlags().Bool("allow-exec", false, "let recipes run the programs that they name under exec")
	check := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return err
		}
		allowExec.Store(*allowed)
		local := cmd.Name() == "try" || cmd.Name() == "harvest" && a.redisURL() == ""
		if *allowed || !local || !mentionsExec(args[0]) {
			return nil
		}
		vars, _ := cmd.Flags().GetStringArray("var")
		r, err := (&recipeFlags{vars: vars}).load(args[0])
		if err != nil {
			return err
		}
		if programs := r.Record.Programs(); len(programs) > 0 {
			return usagef("%s runs the program %q on this machine; if you trust the recipe, add --allow-exec", args[0], programs[0])
		}
		return nil
	}
}

// mentionsExec spares other recipes a second reading of their lists. A pipe can be read
// only once, so it is left to the worker, which refuses too.
func mentionsExec(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return false
	}
	source, _ := os.ReadFile(path)
	return bytes.Contains(bytes.ReplaceAll(source, []byte{0}, nil), []byte("exec")) // UTF-16 too
}
