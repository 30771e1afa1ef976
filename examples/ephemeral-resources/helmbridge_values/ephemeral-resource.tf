ephemeral "helmbridge_values" "secrets" {
  values_sources = [{ file = "secrets://${path.module}/secrets.enc.yaml" }]
}

resource "helmbridge_secret" "database" {
  name      = "shop-database"
  namespace = "shop"
  data_wo   = { password = ephemeral.helmbridge_values.secrets.values.database.password }
}
