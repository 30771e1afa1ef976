provider "helmbridge" {
  argocd = { refresh = false }
}

resource "helmbridge_config_map" "database" {
  name            = "shop-database"
  argocd_projects = ["shop"]
  values          = { database = { host = "db.example.org" } }
}

resource "helmbridge_config_map" "queue" {
  name            = "shop-queue"
  argocd_projects = ["shop"]
  values          = { queue = { host = "mq.example.org" } }
}

resource "helmbridge_refresh" "shop" {
  values_sources = [helmbridge_config_map.database.ref, helmbridge_config_map.queue.ref]
}
