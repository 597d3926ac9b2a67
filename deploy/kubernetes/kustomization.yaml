apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: dredge
resources:
  - namespace.yaml
  - redis.yaml
  - worker.yaml
  - autoscaler.yaml

# Name the place where you pushed the image.
images:
  - {name: dredge, newName: dredge, newTag: 0.1.0}

# Name your bucket. For MinIO and the like, add AWS_ENDPOINT_URL.
configMapGenerator:
  - name: dredge
    literals:
      - DREDGE_STORE=s3://archive/dredge
