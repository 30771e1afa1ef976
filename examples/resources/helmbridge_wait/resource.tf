resource "helmbridge_wait" "addons" {
  applications = ["argocd/addon-*"]
  wait_for     = "healthy"
  depends_on   = [helmbridge_application.root]
}
