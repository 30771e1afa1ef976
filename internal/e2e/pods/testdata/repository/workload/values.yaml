# An image with sh.
shellImage: ""
# Any change of it replaces the pods.
round: ""
replicas: 1
# What the container runs first. /state outlasts its restarts, and $DATABASE is the key host of the ConfigMap database, if that exists.
script: "true"
# Makes the container ready only once that script has succeeded. Each probe is a process, so few scenarios have one.
probe: false
# Seconds for which an init container holds each pod back.
startSeconds: 0
# Names an image that the node lacks, and may not pull.
missingImage: false
# A key of the Secret login that the container needs.
secretKey: ""
# The script of a Job that runs as a hook, and that hook's kind.
hook: ""
hookType: pre-upgrade
# The one step of a Rollout.
pause: {}
service: false
