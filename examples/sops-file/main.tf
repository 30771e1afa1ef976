# Publishes a SOPS file. Its plaintext reaches neither the state nor a plan file.
#
#   export KUBE_CONFIG_PATH=~/.kube/config TF_VAR_age_key="$(cat ../demo/demo.key)"

terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

variable "age_key" {
  type      = string
  sensitive = true
  ephemeral = true
}

variable "namespace" {
  type    = string
  default = "helm-values"
}

provider "helmbridge" {
  values_namespace = var.namespace
  sops             = { age_key = var.age_key }
}

locals {
  sources = [{ file = "${path.module}/secrets.enc.yaml", decrypt = "sops" }]
}

# The whole file as values, for the Argo CD plugin.
resource "helmbridge_secret" "values" {
  name             = "shop-api"
  create_namespace = true
  argocd_projects  = ["shop"]
  values_sources   = local.sources
}

# One value as a flat key, for a chart's existingSecret.
ephemeral "helmbridge_values" "secrets" {
  values_sources = local.sources
}

resource "helmbridge_secret" "database" {
  name             = "shop-database"
  create_namespace = true
  data_wo          = { password = ephemeral.helmbridge_values.secrets.values.database.password }
}
