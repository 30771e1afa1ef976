variable "shared" {
  type = any
}

resource "helmbridge_config_map" "staging" {
  name            = "shop-staging"
  argocd_projects = ["default"]
  values          = merge(var.shared, { host = "staging.example" })
  wait_for        = "healthy"
}

resource "helmbridge_config_map" "production" {
  name            = "shop-production"
  argocd_projects = ["default"]
  values          = merge(var.shared, { host = "shop.example" })
  wait_for        = "healthy"
  depends_on      = [helmbridge_config_map.staging]
}
