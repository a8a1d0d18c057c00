# kubectl apply -n runassay -f deploy/examples/yamada.yaml
# kubectl wait -n runassay --for=condition=Finished run/trefoil
apiVersion: runassay.dev/v1alpha1
kind: Run
metadata:
  name: trefoil
spec:
  yamada:
    operation: polynomial
    items:
      - id: trefoil
        direction: [0, 0, 1]
        nodes:
          - {id: v0, position: [295, 42, -21]}
        edges:
          - id: e0
            source: v0
            target: v0
            points:
              - [295, 42, -21]
              - [67, 166, -98]
              - [-63, 81, 21]
              - [-219, -31, 98]
              - [-111, -276, -21]
              - [110, -141, -98]
              - [101, 14, 21]
              - [83, 205, 98]
              - [-183, 235, -21]
              - [-177, -25, -98]
              - [-38, -95, 21]
              - [136, -174, 98]
              - [295, 42, -21]
