# The image of both the sidecar and the server. From the top of the repository:
#
#   GOOS=linux GOARCH=amd64 make build
#   docker build --platform linux/amd64 -f examples/sidecar/Dockerfile -t REGISTRY/helmbridge:TAG .
#
# In the unpacked zip of a Linux release, run only the second command. The binary's name ends in its version there.

# The base holds CA certificates, and no shell. It has glibc because the sidecar runs the
# argocd-cmp-server of Argo CD's image, which some builds link dynamically.
FROM gcr.io/distroless/base-nossl-debian12:nonroot

COPY terraform-provider-helmbridge* /usr/local/bin/helmbridge
COPY examples/sidecar/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml

# Nothing is written outside /tmp, so the root can be read-only.
ENV HOME=/tmp HELMBRIDGE_CACHE_DIR=/tmp/helmbridge-cache
# The repo-server's user, which must be able to open the plugin's socket.
USER 999:999
# The base starts in a home folder that this user cannot enter.
WORKDIR /tmp
ENTRYPOINT ["/usr/local/bin/helmbridge"]
