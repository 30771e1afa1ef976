resource "helmbridge_config_map" "infra" {
  name            = "shop-infra"
  argocd_projects = ["shop"]
  values          = { database = { host = "db.example.org", port = 5432 } }
}

resource "helmbridge_application" "shop" {
  name        = "shop"
  project     = "shop"
  destination = { namespace = "shop" }
  repository  = "oci://registry.example/charts"
  chart       = "shop"
  version     = "1.4.2"
  values_sources = [
    helmbridge_config_map.infra.ref,
    { inline = { replicaCount = 3 } },
  ]
  spec = { syncPolicy = { automated = { prune = true } } }
  wait = true
}
