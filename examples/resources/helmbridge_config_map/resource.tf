variable "database_host" {
  type = string
}

resource "helmbridge_config_map" "infra" {
  name             = "shop-infra"
  create_namespace = true
  argocd_projects  = ["shop"]

  values = {
    database = { host = var.database_host, port = 5432 }
    serviceAccount = {
      annotations = { "eks.amazonaws.com/role-arn" = "arn:aws:iam::012345678901:role/shop" }
    }
  }
}
