# A root Application deploys one addon, and the ApplicationSet of the tenants. Each workload has a delete hook.

locals {
  server      = "http://helmbridge.argocd.svc/default"
  destination = { server = "https://kubernetes.default.svc", namespace = var.name }
  workload    = { shellImage = var.shell_image, round = "first", hook = "true", hookType = "post-delete" }
  finalizers  = ["resources-finalizer.argocd.argoproj.io"]

  addon = {
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "Application"
    metadata   = { name = "${var.name}-addon-ingress", finalizers = local.finalizers }
    spec = {
      project     = "default"
      destination = local.destination
      syncPolicy  = { automated = {} }
      sources = [
        { repoURL = var.charts, path = "workload", helm = { releaseName = "ingress", valueFiles = ["$infra/values.yaml"] } },
        { repoURL = "${local.server}/${helmbridge_config_map.ingress.name}.git", ref = "infra" },
      ]
    }
  }

  tenants = {
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = var.name }
    spec = {
      goTemplate = true
      generators = [{ git = { repoURL = "${local.server}/${var.name}-tenants.git", revision = "HEAD", files = [{ path = "*.yaml" }] } }]
      template = {
        metadata = { name = "${var.name}-{{ .name }}" }
        spec = {
          project     = "default"
          destination = local.destination
          syncPolicy  = { automated = {} }
          source      = { repoURL = var.charts, path = "workload", helm = { releaseName = "{{ .name }}", values = "{{ .chart | toJson }}" } }
        }
      }
    }
  }
}

module "server" {
  source       = "./helmbridge/modules/server"
  image        = var.image
  git_projects = ["default"]
}

resource "helmbridge_config_map" "ingress" {
  name            = var.name
  namespace       = module.server.values_namespace
  argocd_projects = ["default"]
  values          = merge(local.workload, { service = true, startSeconds = 10 })
}

resource "helmbridge_application" "addons" {
  name             = "${var.name}-addons"
  destination      = { namespace = "argocd" }
  repository       = var.charts
  path             = "manifests"
  delivery         = "native"
  values_sources   = [{ inline = { manifests = [local.addon, local.tenants] } }]
  spec             = { syncPolicy = { automated = {} } }
  delete_workloads = true
}

resource "helmbridge_wait" "addons" {
  applications = ["argocd/${var.name}-addon-*"]
  wait_for     = "healthy"
  depends_on   = [helmbridge_application.addons]
}

data "kubernetes_service_v1" "ingress" {
  metadata {
    name      = "ingress"
    namespace = var.name
  }
  depends_on = [helmbridge_wait.addons]
}

resource "helmbridge_config_map" "tenant" {
  for_each            = toset(["alpha", "beta"])
  name                = "${var.name}-tenants"
  key                 = "${each.key}.yaml"
  shared              = true
  delete_applications = true
  argocd_projects     = ["default"]
  values              = { name = each.key, chart = local.workload }
  wait_for            = "healthy"
  depends_on          = [helmbridge_wait.addons]
}

output "ingress_address" {
  value = data.kubernetes_service_v1.ingress.spec[0].cluster_ip
}
