# The Terraform Registry finds a release's files by these exact names.
version: 2
project_name: terraform-provider-helmbridge

# `make snapshot` rewrites the targets, so each list stays on one line.
builds:
  - &provider
    id: provider
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    tags: [disable_grpc_modules]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # The same bytes, under the name that the Dockerfile copies.
  - <<: *provider
    id: sidecar
    binary: "{{ .ProjectName }}"
    targets: [linux_amd64, linux_arm64]

archives:
  - id: zip
    ids: [provider]
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    # With these, the quick start needs no checkout. Its folder is not taken whole, since it may hold a state.
    files:
      - LICENSE
      - modules/server/*.tf
      - examples/permissions
      - examples/server
      - examples/sidecar
      - examples/quick-start/*.tf
      - examples/quick-start/application.yaml

sboms:
  - artifacts: archive
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  # The registry expects the zips and the manifest here, and no SBOM.
  ids: [zip]
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# The registry takes a binary signature, not an armoured one.
signs:
  - artifacts: checksum
    stdin: '{{ envOrDefault "GPG_PASSPHRASE" "" }}'
    args:
      - --batch
      - --pinentry-mode=loopback
      - --passphrase-fd=0
      - --local-user={{ .Env.GPG_FINGERPRINT }}
      - --output=${signature}
      - --detach-sign
      - ${artifact}

dockers:
  - &image
    ids: [sidecar]
    use: buildx
    dockerfile: examples/sidecar/Dockerfile
    extra_files: [examples/sidecar/plugin.yaml]
    goarch: amd64
    image_templates: ["ghcr.io/helmbridge/helmbridge:{{ .Version }}-amd64"]
    # An attestation would make the image a list, which docker manifest cannot join.
    build_flag_templates:
      - --platform=linux/amd64
      - --provenance=false
      - &source --label=org.opencontainers.image.source=https://github.com/helmbridge/{{ .ProjectName }}
      - &version --label=org.opencontainers.image.version={{ .Version }}
  - <<: *image
    goarch: arm64
    image_templates: ["ghcr.io/helmbridge/helmbridge:{{ .Version }}-arm64"]
    build_flag_templates: [--platform=linux/arm64, --provenance=false, *source, *version]

docker_manifests:
  - name_template: "ghcr.io/helmbridge/helmbridge:{{ .Version }}"
    image_templates: &images
      - "ghcr.io/helmbridge/helmbridge:{{ .Version }}-amd64"
      - "ghcr.io/helmbridge/helmbridge:{{ .Version }}-arm64"
  - name_template: ghcr.io/helmbridge/helmbridge:latest
    image_templates: *images
    skip_push: auto # not for pre-releases

# Without a key, cosign signs as the workflow that runs it.
docker_signs:
  - artifacts: manifests
    args: [sign, --yes, --recursive, "${artifact}@${digest}"]

release:
  github: {owner: helmbridge, name: terraform-provider-helmbridge}
  prerelease: auto
  extra_files: *manifest

changelog:
  filters:
    exclude: ["^Merge "]

# Terraform passes over a pre-release version, which the default is.
snapshot:
  version_template: "{{ .Major }}.{{ .Minor }}.{{ .Timestamp }}"
