# One set of build flags, so that tests, lint and releases share the build cache.
# .goreleaser.yml repeats them. The tag leaves out 12 MB of Google Cloud Storage's
# gRPC transport, which sops links for a command that we never run.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false -tags=disable_grpc_modules
export PATH := $(CURDIR)/.tools/bin:$(PATH)
export CHECKPOINT_DISABLE := 1

# Recipes name tools by path, because the make of macOS does not search the PATH above.
BIN := .tools/bin
TOOLS := .ci/tools
TEST := go test -count=1 -timeout 60m
# A -tags flag replaces the one above, so each use repeats that tag.
TAGS := disable_grpc_modules,parity,argocd,upgrade,pods
FUZZTIME ?= 10s
# The packages that start goroutines.
CONCURRENT := appset argocd/... chart/... cli decrypt delivery history kube once preview/... render reposerver server/... verdict workload

.PHONY: build install uninstall demo test-unit test test-race test-upgrade test-opentofu test-argocd test-pods fuzz parity bench lint docs check-docs snapshot release
# Targets share .tools.
.NOTPARALLEL:

build:
	go build -ldflags "-s -w -X main.version=$$(git describe --tags --always --dirty 2>/dev/null || echo dev)" -o terraform-provider-helmbridge .

install: build
	.ci/mirror install $(VERSION)

uninstall:
	.ci/mirror uninstall

demo:
	$(TOOLS) terraform cluster
	go run ./internal/tools/demo

# The tests that need no cluster and no installed tool.
test-unit:
	go test -short ./...

test:
	$(TOOLS) terraform cluster helm helm4 kustomize gh provider-helm provider-kubernetes provider-random
	$(TEST) ./...

# The race detector needs a C compiler.
test-race:
	$(TOOLS) terraform cluster helm helm4 kustomize
	CGO_ENABLED=1 $(TEST) -race $(addprefix ./internal/,$(CONCURRENT))

test-upgrade:
	$(TOOLS) terraform cluster helmbridge-6882364 helmbridge-92deadf helmbridge-302a47e
	$(TEST) -tags $(TAGS) -run '^TestUpgrade' ./internal/e2e

test-opentofu:
	$(TOOLS) tofu cluster helm helm4 gh provider-helm provider-kubernetes provider-random
	HELMBRIDGE_TEST_TERRAFORM=tofu $(TEST) ./internal/provider ./internal/e2e

# HELMBRIDGE_ARGOCD may name the binary of another version of Argo CD.
test-argocd:
	$(TOOLS) terraform cluster helm helm4 kustomize provider-helm redis-server argocd
	$(TEST) -tags $(TAGS) -run '^TestArgoCD' -v ./internal/e2e

# HELMBRIDGE_TEST_KUBECONFIG names a disposable cluster that runs pods, and HELMBRIDGE_TEST_IMAGE this checkout's image there.
test-pods:
	$(TOOLS) terraform helm provider-helm
	$(TEST) -tags $(TAGS) -v ./internal/e2e/pods

fuzz:
	.ci/fuzz $(FUZZTIME)

# For parity and bench, HELMBRIDGE_CHARTS lists the folders of real charts, separated as in PATH.
parity:
	$(TOOLS) helm helm4
	$(TEST) -tags $(TAGS) -run '^TestParity$$' -v ./internal/chart

# BENCHFLAGS=-h lists the flags.
bench:
	$(TOOLS) terraform cluster helm helm4 provider-helm provider-kubernetes redis-server argocd
	go run ./internal/tools/bench $(BENCHFLAGS)

lint:
	$(TOOLS) golangci-lint actionlint goreleaser terraform
	go vet -tags $(TAGS) ./...
	$(BIN)/golangci-lint run --build-tags $(TAGS)
	go mod tidy -diff
	$(BIN)/terraform fmt -check -recursive examples modules
	$(BIN)/actionlint
	$(BIN)/goreleaser check

docs:
	$(TOOLS) terraform tfplugindocs
	$(BIN)/tfplugindocs generate --provider-name helmbridge

check-docs: docs
	@stale=$$(git status --porcelain docs); test -z "$$stale" || { echo "docs/ is stale; commit the result of make docs:"; echo "$$stale"; exit 1; }

# A release in dist/ for this platform alone: the zip, its SBOM and the chart, but no image. It is signed if GPG_FINGERPRINT names a key.
snapshot:
	$(TOOLS) goreleaser syft helm
	sed "s/ targets: .*/ targets: [$$(go env GOOS)_$$(go env GOARCH)]/" .goreleaser.yml | \
		$(BIN)/goreleaser release --config - --snapshot --clean --skip docker $(if $(GPG_FINGERPRINT),,--skip sign)
	.ci/chart package "$$(sed 's/.*"version":"\([^"]*\)".*/\1/' dist/metadata.json)" dist

# Publishes the tag that is checked out; the release workflow runs it. The chart comes last, since it names the image.
release: VERSION = $(patsubst v%,%,$(shell git describe --tags --exact-match))
release:
	$(TOOLS) goreleaser syft cosign helm
	.ci/chart check "$(VERSION)"
	$(BIN)/goreleaser release --clean --parallelism 2 --timeout 90m
	.ci/chart package "$(VERSION)" dist
	chart=$$(.ci/chart push dist/helmbridge-$(VERSION).tgz ghcr.io/helmbridge/charts) && $(BIN)/cosign sign --yes "$$chart"
