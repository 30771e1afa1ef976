# If Terraform makes the root Application, add that to depends_on.
resource "helmbridge_wait" "addons" {
  applications = ["argocd/addon-*"]
  wait_for     = "healthy"
}
