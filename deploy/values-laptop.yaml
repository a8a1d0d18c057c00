# For kind or k3d, reached by port-forward. An API server has accepted what these values render; they have not been run on either.
#
#   make images
#   kind load docker-image localhost/runassay{,-atlas,-convex,-python,-vectorstore}:0.1.0    # or: k3d image import …
#   helm install runassay charts/runassay -n runassay --create-namespace -f deploy/values-laptop.yaml --wait
#   helm test runassay -n runassay
#   kubectl -n runassay port-forward svc/runassay-edge 8080:80
#
# k3d enforces NetworkPolicy, and so does kind from 0.24. `helm test` says whether yours does.
publicUrl: http://localhost:8080

toolchainDefaults:
  resources:
    limits: {memory: 2Gi}
  verify: {maxPods: 3}
  prepare: {maxPods: 2}

toolchains:
  node:
    # Spares a download. It has npm and git, but no compiler for native modules.
    image: runassay
    verify: {minPods: 1}

postgres:
  storage: 5Gi
