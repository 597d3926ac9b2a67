# Values for prometheus-adapter's Helm chart, which give the autoscaler its metric.
rules:
  external:
    - seriesQuery: dredge_queue_jobs{namespace!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
      name: {as: dredge_queue_depth}
      # Every worker reports the whole queue, so a sum over workers would grow with each one added.
      metricsQuery: sum(max by (state) (<<.Series>>{<<.LabelMatchers>>,state=~"waiting|leased"}))
