# Configure both providers' kubernetes argument from the outputs of the resource that makes the cluster.

terraform {
  required_providers {
    helm       = { source = "hashicorp/helm", version = "~> 3.0" }
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}
