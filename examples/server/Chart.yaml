apiVersion: v2
name: helmbridge
description: Serves published ConfigMaps to Argo CD as Git repositories, and refreshes the Applications that read them.
version: 0.2.0
# The tag of the image. The release workflow refuses another version.
appVersion: 0.2.0
