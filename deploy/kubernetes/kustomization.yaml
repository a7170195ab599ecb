# docs/deploy.md says how to make the three secrets that these need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kernelgraph
resources:
  - namespace.yaml
  - server.yaml
  - worker.yaml
# Give each a newName: where you have pushed it.
images:
  - {name: kernelgraph-server, newTag: 0.1.0}
  - {name: kernelgraph-cuda-worker, newTag: 0.1.0}
