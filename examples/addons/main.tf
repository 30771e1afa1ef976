resource "helmbridge_config_map" "ingress" {
  name            = "ingress"
  argocd_projects = ["default"]
  values          = { service = { type = "LoadBalancer" } }
}

resource "helmbridge_application" "addons" {
  name             = "addons"
  destination      = { namespace = "argocd" }
  repository       = "https://git.example/gitops.git"
  path             = "addons" # holds Applications or ApplicationSets
  spec             = { syncPolicy = { automated = {} } }
  delete_workloads = true
  depends_on       = [helmbridge_config_map.ingress] # so that delete hooks still find their values
}

resource "helmbridge_wait" "addons" {
  applications = ["argocd/addon-*"]
  wait_for     = "healthy"
  depends_on   = [helmbridge_application.addons]
}

data "kubernetes_service_v1" "ingress" {
  metadata {
    name      = "addon-ingress"
    namespace = "default"
  }
  depends_on = [helmbridge_wait.addons]
}

output "ingress_host" {
  value = data.kubernetes_service_v1.ingress.status[0].load_balancer[0].ingress[0].hostname
}
