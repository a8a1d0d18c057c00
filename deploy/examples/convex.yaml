# kubectl apply -n runassay -f deploy/examples/convex.yaml
# kubectl wait -n runassay --for=condition=Finished --timeout=2m run/least-squares
apiVersion: runassay.dev/v1alpha1
kind: Run
metadata:
  name: least-squares
spec:
  convex:
    operation: solve
    template: nnls
    items:
      - id: fit
        A: [[1, 2], [3, 4], [5, 6]]
        b: [3, 2, 1]
