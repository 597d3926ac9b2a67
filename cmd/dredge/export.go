package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dredgehq/dredge/internal/catalogue"
	"github.com/dredgehq/dredge/internal/recipe"
	"github.com/dredgehq/dredge/storage"
)

var exportFormats = []string{"jsonl", "csv", "wacz"}

func (a *app) exportCommand() *cobra.Command {
	var options catalogue.ExportOptions
	var output string
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Write out the newest version of every record",
		Example: "  dredge export --format csv -o museum.csv\n  dredge export --collection museum > museum.jsonl",
		Args:    needs(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(output), ".")); !cmd.Flags().Changed("format") && slices.Contains(exportFormats, ending) {
				options.Format = ending
			}
			if !slices.Contains(exportFormats, options.Format) {
				return usagef("--format is %q; it must be one of %s", options.Format, strings.Join(exportFormats, ", "))
			}
			for i, word := range options.Rights {
				var err error
				if options.Rights[i], err = recipe.Licence(strings.TrimSpace(word)); err != nil {
					return usagef("--rights: %v", err)
				}
			}
			switch {
			case cmd.Flags().Changed("rights") && len(options.Rights) == 0:
				return usagef("--rights is empty; use open, or a licence's address")
			case options.Rights != nil && options.Format == "wacz":
				return usagef("--rights cannot go with wacz, whose WARCs hold whole pages under any licence")
			}
			store, err := a.openStore(cmd.Context(), storage.OpenExisting)
			if err != nil {
				return err
			}
			var written int
			var damage *catalogue.DamageError
			err = a.writeOut(output, func(w io.Writer) (err error) {
				if written, err = catalogue.Export(cmd.Context(), store, w, options); errors.As(err, &damage) {
					return nil
				}
				return err
			})
			if err == nil && output != "" {
				a.say("Wrote %s to %s.", plural(written, "record"), output)
			}
			if err == nil && written == 0 && options.Rights != nil {
				a.say("No record has a licence that --rights names.")
			}
			if err == nil && damage != nil {
				return exitError{exitMissing, damage}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&options.Format, "format", "jsonl", strings.Join(exportFormats, ", ")+"; by default, what the name after -o ends in")
	cmd.Flags().StringVar(&options.Collection, "collection", "", "only this collection")
	cmd.Flags().StringSliceVar(&options.Rights, "rights", nil, "only records under these `LICENCES`: open, or addresses or names such as \"CC BY-NC 4.0\"")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write (default: standard output)")
	complete(cmd, "format", exportFormats...)
	return cmd
}

// writeOut writes to standard output, or to a file that appears only once it is whole.
func (a *app) writeOut(path string, write func(io.Writer) error) error {
	buffered := func(w io.Writer) error {
		b := bufio.NewWriterSize(w, 256<<10)
		return errors.Join(write(b), b.Flush())
	}
	if path == "" || path == "-" {
		return buffered(a.stdout)
	}
	partial := path + ".partial"
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		partial = path // a device, a pipe or a link must not be replaced
	}
	f, err := os.Create(partial)
	if err != nil {
		return err
	}
	if err = errors.Join(buffered(f), f.Close()); partial == path {
		return err
	}
	if err != nil {
		_ = os.Remove(partial)
		return err
	}
	return os.Rename(partial, path)
}
