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
  enable: [bodyclose, copyloopvar, depguard, errorlint, forcetypeassert, lll, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll:
      line-length: 160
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
        helm3:
          files: ["!**/internal/chart/helm3/**", "!**/internal/testenv/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm/v3, desc: only chart/helm3 uses Helm 3}
        helm4:
          files: ["!**/internal/chart/{helm4,setflag}/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm/v4, desc: only chart/helm4 uses Helm 4 and chart/setflag its parser of --set}
        kustomize:
          files: ["!**/internal/chart/patch/**", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/kustomize/, desc: only chart/patch uses kustomize}
        go-git:
          files: ["!**/internal/{server/gitrepo,chart/fetch/git}/**", "!$test"]
          deny:
            - {pkg: github.com/go-git/, desc: server/gitrepo serves Git and chart/fetch/git reads it}
        prometheus:
          files: ["!**/internal/server/**"]
          deny:
            - {pkg: github.com/prometheus/, desc: only server has metrics}
        client-go:
          files: ["!**/internal/kube/**", "!**/internal/testenv/**"]
          deny:
            - {pkg: k8s.io/client-go/rest, desc: only kube connects}
            - {pkg: k8s.io/client-go/tools/clientcmd, desc: only kube connects}
            - {pkg: k8s.io/client-go/transport, desc: only kube connects}
        kstatus:
          files: ["!**/internal/workload/**"]
          deny:
            - {pkg: github.com/fluxcd/cli-utils, desc: only workload judges workloads}
        sprig:
          files: ["!**/internal/appset/**"]
          deny:
            - {pkg: github.com/Masterminds/sprig, desc: only appset runs templates beside Helm}
        sops:
          files: ["!**/internal/decrypt/**"]
          deny:
            - {pkg: github.com/getsops/, desc: only decrypt uses sops}
        # Imports point down the table in ARCHITECTURE.md.
        below-provider:
          files: ["**/internal/**", "!**/internal/provider/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/provider, desc: imports point down}
        below-cli:
          files:
            - "**/internal/{server,history,report,preview,verdict,workload,delivery,reposerver,sidecar}/**"
            - "**/internal/{argocd,protocol,publish,render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/cli, desc: imports point down}
        below-server:
          files:
            - "**/internal/{history,report,preview,verdict,workload,delivery,reposerver,sidecar,argocd}/**"
            - "**/internal/{protocol,publish,render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/server, desc: imports point down}
        below-history:
          files:
            - "**/internal/{preview,verdict,workload,delivery,reposerver,sidecar,argocd,protocol,publish}/**"
            - "**/internal/{render,source,chart,kube,decrypt,appset,values,gitcommit,once}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/history, desc: imports point down}
        below-report:
          files:
            - "**/internal/{preview,verdict,workload,delivery,reposerver,sidecar,argocd,protocol,publish}/**"
            - "**/internal/{render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/report, desc: imports point down}
        below-preview:
          files:
            - "**/internal/{verdict,workload,delivery,reposerver,sidecar,argocd,protocol,publish,render}/**"
            - "**/internal/{source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/preview, desc: imports point down}
        below-verdict:
          files:
            - "**/internal/{workload,delivery,reposerver,sidecar,argocd,protocol,publish,render,source}/**"
            - "**/internal/{chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/verdict, desc: imports point down}
        below-workload:
          files:
            - "**/internal/{delivery,reposerver,sidecar,argocd,protocol,publish,render,source,chart}/**"
            - "**/internal/{kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/workload, desc: imports point down}
        below-delivery:
          files:
            - "**/internal/{reposerver,sidecar,argocd,protocol,publish,render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/delivery, desc: imports point down}
        below-argocd:
          files:
            - "**/internal/{protocol,publish,render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/argocd, desc: imports point down}
        below-protocol:
          files:
            - "**/internal/{publish,render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/protocol, desc: imports point down}
        below-publish:
          files:
            - "**/internal/{render,source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/publish, desc: imports point down}
        below-render:
          files:
            - "**/internal/{source,chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/render, desc: imports point down}
        below-source:
          files:
            - "**/internal/{chart,kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/source, desc: imports point down}
        below-chart:
          files:
            - "**/internal/{kube,decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/chart, desc: imports point down}
        below-kube:
          files:
            - "**/internal/{decrypt,appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/kube, desc: imports point down}
        below-decrypt:
          files:
            - "**/internal/{appset,values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt, desc: imports point down}
        below-appset:
          files:
            - "**/internal/{values,gitcommit,once,testenv}/**"
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/appset, desc: imports point down}
        shared-argocd:
          files: ["**/internal/argocd/*.go"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/, desc: argocd holds what its subpackages share}
        product:
          files: ["!$test", "!**/internal/{testenv,tools}/**"]
          deny:
            - {pkg: github.com/helmbridge/terraform-provider-helmbridge/internal/testenv, desc: testenv stays out of the binary}
