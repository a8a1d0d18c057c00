# Publishes the images and the chart to the repository owner's GitHub registry, for a tag such as v0.1.0.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read
  packages: write

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag, the package and the chart agree
        run: |
          version=${GITHUB_REF_NAME#v}
          test "$(jq -r .version package.json)" = "$version"
          grep -qx "version: $version" charts/runassay/Chart.yaml
          grep -qx "appVersion: $version" charts/runassay/Chart.yaml
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
      # Before the sign-in, so that no build tool runs beside a token that can publish.
      - name: Build the images
        run: make lint images
      - name: Sign in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the images
        run: make push
      - name: Publish the chart, set to those images
        run: |
          sed -i "s|^  registry: localhost$|  registry: $REGISTRY|" charts/runassay/values.yaml
          grep -qx "  registry: $REGISTRY" charts/runassay/values.yaml
          helm package charts/runassay --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP"/runassay-*.tgz "oci://$REGISTRY/charts"
