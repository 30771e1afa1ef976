terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

variable "age_key" {
  type      = string
  sensitive = true
  ephemeral = true # a plan file holds every variable that is not
}

provider "helmbridge" {
  kubernetes = { config_path = "~/.kube/config", config_context = "kind-kind" }
  sops       = { age_key = var.age_key }
}
