resource "helmbridge_config_map" "overlay" {
  name            = "shop-overlay"
  argocd_projects = ["default"]
  data = {
    "kustomization.yaml" = yamlencode({
      resources = ["https://git.example/gitops.git//shop?ref=v1.4.2"]
      images    = [{ name = "shop", newName = "registry-1.example/shop" }]
    })
  }
}
