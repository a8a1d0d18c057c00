# The chart on the test cluster: stand-in images, and requests small enough for several releases on two cores.
serviceDefaults:
  resources: &small
    requests: {cpu: 10m}
engineDefaults:
  resources: *small
toolchainDefaults:
  resources: *small
toolchains:
  node: {image: runassay}
  go: {image: localhost/go:dev}
  rust: {image: localhost/rust:dev}
postgres:
  image: localhost/postgres:dev
  resources: *small
nats:
  image: localhost/nats:dev
  resources: *small
