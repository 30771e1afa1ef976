# Nothing here may depend on a published object: one that waits for its change needs the server first.

locals {
  examples = "${path.module}/../../examples"

  values = {
    gitProjects           = var.git_projects
    valuesNamespace       = var.values_namespace
    createValuesNamespace = true
    image                 = var.image
    extraObjects          = concat(try(var.values.extraObjects, []), local.roles, local.role_bindings)
  }
}

resource "helm_release" "server" {
  name      = "helmbridge"
  namespace = var.argocd_namespace
  chart     = coalesce(var.chart, "${local.examples}/server")
  version   = yamldecode(file("${local.examples}/server/Chart.yaml")).version
  values = [
    yamlencode(var.values),
    yamlencode({ for key, value in local.values : key => value if value != null }),
  ]
}
