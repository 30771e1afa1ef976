# .ci/pods applies this to a kind cluster, for the Applications in applications.yaml.

terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

variable "round" {}

resource "helmbridge_config_map" "infra" {
  name            = "infra"
  argocd_projects = ["default"]
  values          = { podAnnotations = { round = var.round } }
  wait_for        = "healthy"
}
