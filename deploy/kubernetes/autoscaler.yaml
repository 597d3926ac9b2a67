# Needs Prometheus, and prometheus-adapter with the rule in prometheus-adapter.values.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  # The workers report the depth, so one must stay.
  minReplicas: 1
  # A site's --rate is shared by all workers: more of them help only with more sites.
  maxReplicas: 10
  metrics:
    - type: External
      external:
        metric: {name: dredge_queue_depth}
        target: {type: AverageValue, averageValue: "100"}
  behavior:
    scaleUp:
      policies:
        - {type: Pods, value: 2, periodSeconds: 60}
    scaleDown:
      # The queue runs dry between one round of searches and the next.
      stabilizationWindowSeconds: 600
