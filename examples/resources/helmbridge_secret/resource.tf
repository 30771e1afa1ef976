variable "database_password" {
  type      = string
  ephemeral = true
}

# Values for the plugin, decrypted from a SOPS file.
resource "helmbridge_secret" "api" {
  name            = "shop-api"
  argocd_projects = ["shop"]
  values_sources  = [{ file = "${path.module}/secrets.enc.yaml", decrypt = "sops" }]
}

# Flat keys beside the workload, for a chart's existingSecret.
resource "helmbridge_secret" "database" {
  name      = "shop-database"
  namespace = "shop"
  data_wo   = { password = var.database_password }
}
