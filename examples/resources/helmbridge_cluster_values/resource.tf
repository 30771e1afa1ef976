resource "helmbridge_cluster_values" "ingress" {
  cluster = "production"
  name    = "ingress"
  values = {
    replicaCount = 3
    zones        = ["eu-west-1a", "eu-west-1b"]
  }
}
