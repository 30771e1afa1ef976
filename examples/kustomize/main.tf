resource "helmbridge_config_map" "shop" {
  name            = "shop-overlay"
  argocd_projects = ["default"]
  values = {
    registry     = "registry-1.example"
    databaseHost = "db-1.example"
  }
}
