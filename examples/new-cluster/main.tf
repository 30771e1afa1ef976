resource "helm_release" "argocd" {
  name             = "argocd"
  namespace        = "argocd"
  create_namespace = true
  repository       = "https://argoproj.github.io/argo-helm"
  chart            = "argo-cd"
}

module "server" {
  source           = "../../modules/server"
  argocd_namespace = helm_release.argocd.namespace
  image            = var.image
  git_projects     = ["default"]
}

resource "helmbridge_config_map" "podinfo" {
  name            = "podinfo"
  argocd_projects = ["default"]
  values          = { ui = { message = "A new cluster" } }
  depends_on      = [module.server]
}

resource "helmbridge_application" "root" {
  name        = "root"
  destination = { namespace = "argocd" }
  repository  = "https://git.example/gitops.git"
  path        = "apps"
  spec        = { syncPolicy = { automated = {} } }
  depends_on  = [helmbridge_config_map.podinfo]
}
