# One set of build flags, so that tests, lint and releases share the build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false
export PATH := $(CURDIR)/.tools/bin:$(PATH)
export CHECKPOINT_DISABLE := 1

TOOLS := .ci/tools
TEST := go test -count=1 -timeout 60m
TAGS := parity,argocd

.PHONY: build demo test test-opentofu parity lint docs check-docs

build:
	go build -o terraform-provider-helmbridge .

demo:
	$(TOOLS) terraform cluster
	go run ./internal/testenv/demo

test:
	$(TOOLS) terraform cluster helm provider-kubernetes
	$(TEST) ./...

test-opentofu:
	$(TOOLS) tofu cluster helm provider-kubernetes
	HELMBRIDGE_TEST_TERRAFORM=tofu $(TEST) ./internal/provider ./internal/e2e

# HELMBRIDGE_CHARTS names the folder of real charts.
parity:
	$(TOOLS) helm
	$(TEST) -tags parity -run '^TestParity$$' -v ./internal/chart

lint:
	$(TOOLS) golangci-lint actionlint terraform
	go vet -tags $(TAGS) ./...
	golangci-lint run --build-tags $(TAGS)
	go mod tidy -diff
	terraform fmt -check -recursive examples

docs:
	$(TOOLS) terraform tfplugindocs
	tfplugindocs generate --provider-name helmbridge

check-docs: docs
	@stale=$$(git status --porcelain docs); test -z "$$stale" || { echo "docs/ is stale; commit the result of make docs:"; echo "$$stale"; exit 1; }
