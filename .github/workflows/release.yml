# Needs the secrets GPG_PRIVATE_KEY (armoured) and, if the key has one, GPG_PASSPHRASE.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  test:
    uses: ./.github/workflows/test.yml
    permissions:
      contents: read

  pods:
    uses: ./.github/workflows/pods.yml
    permissions:
      contents: read

  release:
    needs: [test, pods]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: write # the release and its files
      packages: write # the image and the chart
      id-token: write # cosign's identity
    steps:
      - uses: actions/checkout@df4cb1c069e1874edd31b4311f1884172cec0e10 # v6.0.3
        with:
          fetch-depth: 0 # for the changelog
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: go.mod
          cache: false # nothing from another run gets into a release
      - name: Install the tools before any secret is present
        run: .ci/tools goreleaser syft cosign helm
      - name: Import the signing key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          gpg --batch --import <<<"$GPG_PRIVATE_KEY"
          gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" { print "GPG_FINGERPRINT=" $10; exit }' >>"$GITHUB_ENV"
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          .tools/bin/helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          make release
