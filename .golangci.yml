version: "2"

run:
  timeout: 20m

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/helmbridge]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forcetypeassert, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        # Each large library has one importer.
        terraform:
          files: ["!**/internal/provider/**"]
          deny:
            - {pkg: github.com/hashicorp/terraform-plugin, desc: only provider speaks to Terraform}
        command-line:
          files: ["!**/internal/cli/**"]
          deny:
            - {pkg: github.com/spf13/, desc: only cli has flags}
        helm:
          files: ["!**/internal/chart/**", "!**/internal/testenv/**", "!$test"]
          deny:
            - {pkg: helm.sh/, desc: only chart uses Helm}
        client-go:
          files: ["!**/internal/kube/**", "!**/internal/testenv/**"]
          deny:
            - {pkg: k8s.io/client-go/rest, desc: only kube connects}
            - {pkg: k8s.io/client-go/tools/clientcmd, desc: only kube connects}
            - {pkg: k8s.io/client-go/transport, desc: only kube connects}
        sops:
          files: ["!**/internal/decrypt/**"]
          deny:
            - {pkg: github.com/getsops/, desc: only decrypt uses sops}
        # Imports point down: provider, cli, argocd, source, chart, kube, decrypt, values.
        below-provider:
          files: ["**/internal/**", "!**/internal/provider/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/provider, desc: imports point down}
        below-cli:
          files: ["**/internal/{argocd,source,chart,kube,decrypt,values,testenv}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/cli, desc: imports point down}
        below-argocd:
          files: ["**/internal/{source,chart,kube,decrypt,values,testenv}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/argocd, desc: imports point down}
        below-source:
          files: ["**/internal/{chart,kube,decrypt,values,testenv}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/source, desc: imports point down}
        below-chart:
          files: ["**/internal/{kube,decrypt,values,testenv}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/chart, desc: imports point down}
        below-kube:
          files: ["**/internal/{decrypt,values,testenv}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/kube, desc: imports point down}
        below-decrypt:
          files: ["**/internal/{values,testenv}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt, desc: imports point down}
        product:
          files: ["!$test", "!**/internal/testenv/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/testenv, desc: testenv stays out of the binary}
