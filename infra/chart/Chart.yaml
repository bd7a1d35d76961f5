apiVersion: v2
name: kube-reclaim
description: Finds what is stuck in a cluster, and releases the records that outlived their owners.
type: application
version: 0.2.0
appVersion: 0.2.0
