apiVersion: v2
name: runassay
description: Runs an AI agent's work on your own cluster, and returns signed evidence that anyone can check.
type: application
version: 0.1.0
appVersion: 0.1.0
# The preStop sleep action is on by default from 1.30.
kubeVersion: ">=1.30.0-0"
