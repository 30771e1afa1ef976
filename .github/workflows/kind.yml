# The usual tests have an API server alone. These runs add a whole cluster's controllers.
name: Acceptance on kind

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  acceptance:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-opentofu]
    steps:
      - uses: actions/checkout@df4cb1c069e1874edd31b4311f1884172cec0e10 # v6.0.3
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: go.mod
      - name: Start a cluster
        run: go run sigs.k8s.io/kind@v0.31.0 create cluster --wait 5m --kubeconfig "$RUNNER_TEMP/kubeconfig"
      - run: make ${{ matrix.target }}
        env:
          HELMBRIDGE_TEST_KUBECONFIG: ${{ runner.temp }}/kubeconfig
