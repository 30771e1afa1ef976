resource "helm_release" "argocd" {
  name             = "argocd"
  namespace        = "argocd"
  create_namespace = true
  repository       = "https://argoproj.github.io/argo-helm"
  chart            = "argo-cd"
}

resource "helmbridge_config_map" "podinfo" {
  name             = "podinfo"
  create_namespace = true
  argocd_projects  = ["default"]
  values           = { ui = { message = "A new cluster" } }
}

resource "helm_release" "helmbridge" {
  name      = "helmbridge"
  namespace = helm_release.argocd.namespace
  chart     = "${path.module}/../server"
  values = [yamlencode({
    image           = var.image
    gitProjects     = ["default"]
    valuesNamespace = helmbridge_config_map.podinfo.namespace
  })]
}

resource "helmbridge_application" "root" {
  name        = "root"
  destination = { namespace = "argocd" }
  repository  = "https://git.example/gitops.git"
  path        = "apps"
  spec        = { syncPolicy = { automated = {} } }
  depends_on  = [helm_release.helmbridge]
}
