terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
