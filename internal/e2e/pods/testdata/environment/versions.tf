terraform {
  required_providers {
    helm       = { source = "hashicorp/helm" }
    helmbridge = { source = "helmbridge/helmbridge" }
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "name" {}
variable "kubeconfig" {}
variable "image" {}
variable "shell_image" {}
variable "charts" {}

provider "helm" {
  kubernetes = { config_path = var.kubeconfig }
}

provider "helmbridge" {
  kubernetes = { config_path = var.kubeconfig }
}

provider "kubernetes" {
  config_path = var.kubeconfig
}
