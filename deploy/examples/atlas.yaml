# kubectl apply -n runassay -f deploy/examples/atlas.yaml
# kubectl wait -n runassay --for=condition=Finished run/starlike
apiVersion: runassay.dev/v1alpha1
kind: Run
metadata:
  name: starlike
spec:
  atlas:
    operation: verify_batch
    items:
      # z + z²/2 + z³/8 is starlike, though no coefficient bound shows it.
      - {id: holds, property: starlike, coefficients: ["1/2", "1/8"]}
      - {id: fails, property: convex, coefficients: [{numerator: 1, denominator: 2}]}
