# allocation.yaml is not here: it is a request, made once for each room.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - fleet.yaml
  - autoscaler.yaml
# Set this to where your cluster pulls the image from.
images:
  - name: ledger
    newName: registry.example.com/ledger
    # Give each image a tag of its own, since only a change here starts an update.
    newTag: 0.1.0
