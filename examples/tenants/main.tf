variable "tenants" {
  type = map(object({ database_host = string }))
}

resource "helmbridge_application" "tenants" {
  name             = "tenants"
  destination      = { namespace = "argocd" }
  repository       = "https://git.example/gitops.git"
  path             = "tenants" # holds the ApplicationSet
  spec             = { syncPolicy = { automated = {} } }
  wait_for         = "synced"
  delete_workloads = true
}

resource "helmbridge_config_map" "tenant" {
  for_each            = var.tenants
  name                = "tenants"
  key                 = "${each.key}.yaml"
  shared              = true
  delete_applications = true
  argocd_projects     = ["default"]
  values              = { name = each.key, chart = { database = { host = each.value.database_host } } }
  wait_for            = "healthy"
  depends_on          = [helmbridge_application.tenants] # so that it outlasts the tenants
}
