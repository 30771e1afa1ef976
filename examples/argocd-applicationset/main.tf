# Gives one cluster's values to applicationset.yaml. Argo CD needs no sidecar.

terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

# The cluster comes from KUBE_CONFIG_PATH.
provider "helmbridge" {}

variable "cluster" {
  description = "The name of the Secret that registers the cluster with Argo CD."
  type        = string
  default     = "in-cluster"
}

variable "message" {
  description = "Stands for an output of your infrastructure. Change it and apply."
  type        = string
  default     = "Hello from Terraform"
}

resource "helmbridge_cluster_values" "podinfo" {
  cluster = var.cluster
  name    = "podinfo"
  values = {
    replicaCount = 2
    ui           = { message = var.message }
  }
}
