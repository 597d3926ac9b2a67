package main

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dredgehq/dredge/storage"
)

func (a *app) workerCommand() *cobra.Command {
	var grace time.Duration
	cmd := &cobra.Command{
		Use:     "worker",
		Short:   "Take jobs from a Redis queue",
		Example: "  dredge worker --redis redis://queue:6379 --store s3://archive/dredge",
		Args:    needs(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.redisURL() == "" {
				return usagef("a worker takes its jobs from Redis; give --redis or DREDGE_REDIS. On one machine, `dredge harvest` needs no worker")
			}
			ctx := cmd.Context()
			store, err := a.openStore(ctx, storage.Open)
			if err != nil {
				return err
			}
			queue, err := a.openQueue(ctx, store)
			if err != nil {
				return err
			}
			defer queue.Close()
			host, _ := os.Hostname()
			log := slog.New(slog.NewTextHandler(a.stderr, nil))
			worker := a.newWorker(fmt.Sprintf("%s-%s", host, strings.ToLower(rand.Text()[:6])), queue, store, log)
			worker.Grace = grace
			defer worker.Browser.Close()
			log.Info("Waiting for jobs", "worker", worker.Name, "store", store.Locate(""), "concurrency", worker.Concurrency)
			return worker.Run(ctx)
		},
	}
	cmd.Flags().DurationVar(&grace, "grace", 20*time.Second, "how long jobs in hand may go on after SIGTERM, before they are handed back")
	return cmd
}
