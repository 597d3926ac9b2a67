package main

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/dredgehq/dredge/storage"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check every stored file against its checksum",
		Args:  needs(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := a.openStore(cmd.Context(), storage.OpenExisting)
			if err != nil {
				return err
			}
			result := struct {
				storage.Verified
				Damaged []storage.Problem `json:"damaged"`
			}{Damaged: []storage.Problem{}}
			result.Verified, err = store.Verify(cmd.Context(), func(p storage.Problem) {
				if a.json {
					result.Damaged = append(result.Damaged, p)
				} else {
					a.print("%s", p)
				}
			})
			if err == nil && a.json {
				err = printJSON(a, result)
			}
			if err != nil {
				return err
			}
			checked := plural(result.Records, "record") + " and " + plural(result.Files, "file") + " (" + humanize.Bytes(uint64(result.Bytes)) + ")"
			if result.Problems > 0 {
				a.say("Checked %s: %s damaged or missing.", checked, count(result.Problems))
				return errMissing
			}
			a.say("Checked %s: all are whole.", checked)
			return nil
		},
	}
}
