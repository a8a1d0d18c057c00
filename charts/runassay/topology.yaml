# What each service needs. Deployments, Services, certificates, keys and NetworkPolicies all follow from it.
#
#   keys        files of the keys Secret that it mounts
#   calls       services that it calls; each gives it a variable RUNASSAY_<SERVICE>
#   rpc         it serves other services on port 9000, and engine pods on port 9001
#   database    it keeps tables
#   apiServer   it calls Kubernetes, and so gets a service account token
#   internet    it may reach public addresses and networkPolicy.privateEgress
#
# A service's own variables are in templates/_env.tpl.
edge:
  keys: [session-key]
  calls: [orchestrator, evidence, vectorstore]
  database: true
  internet: true
orchestrator:
  keys: [grant-key, credential-key]
  calls: [evidence]
  rpc: true
  database: true
  apiServer: true
evidence:
  keys: [signing-key.pem, grant-key]
  rpc: true
  database: true
vectorstore:
  keys: [grant-key]
  rpc: true
  database: true
  internet: true
operator:
  calls: [orchestrator]
  apiServer: true
