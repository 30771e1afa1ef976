# Keeps a server that was installed without the module.
moved {
  from = helm_release.helmbridge
  to   = module.server.helm_release.server
}
