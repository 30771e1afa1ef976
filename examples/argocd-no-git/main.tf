# Deploys a chart straight from its repository, with values from Terraform.
# Argo CD needs the sidecar in ../sidecar.

terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

# The cluster comes from KUBE_CONFIG_PATH.
provider "helmbridge" {}

variable "repository" {
  type    = string
  default = "https://stefanprodan.github.io/podinfo"
}

variable "message" {
  description = "Stands for an output of your infrastructure. Change it and apply."
  type        = string
  default     = "Hello from Terraform"
}

resource "helmbridge_config_map" "podinfo" {
  name            = "podinfo"
  argocd_projects = ["default"]
  values          = { ui = { message = var.message } }
}

resource "helmbridge_application" "podinfo" {
  name        = "podinfo"
  destination = { namespace = "default" }
  repository  = var.repository
  chart       = "podinfo"
  version     = "6.7.1"
  values_sources = [
    helmbridge_config_map.podinfo.ref,
    { inline = { replicaCount = 2 } },
  ]
  spec             = { syncPolicy = { automated = { prune = true } } }
  wait             = true
  delete_workloads = true
}
