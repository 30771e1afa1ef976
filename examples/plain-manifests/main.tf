resource "helmbridge_config_map" "manifests" {
  name            = "shop-manifests"
  argocd_projects = ["default"]
  data = {
    "settings.yaml" = yamlencode({
      apiVersion = "v1"
      kind       = "ConfigMap"
      metadata   = { name = "shop-settings" }
      data       = { DATABASE_HOST = "db-1.example" }
    })
  }
}
