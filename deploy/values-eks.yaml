# For Amazon EKS with RDS and S3. An API server has accepted what these values render; they have not been run on EKS.
#
# First:
# - Turn NetworkPolicy on. EKS accepts policies and ignores them until then, and verify runs end NOT_RUN:
#     aws eks update-addon --cluster-name CLUSTER --addon-name vpc-cni --configuration-values '{"enableNetworkPolicy": "true"}'
# - Create the ECR repositories runassay, runassay-atlas, runassay-convex, runassay-python and runassay-vectorstore, then:
#     make images push REGISTRY=111122223333.dkr.ecr.eu-west-1.amazonaws.com
# - Give the evidence service a role that has s3:GetObject, PutObject, DeleteObject, AbortMultipartUpload and ListBucket:
#     aws eks create-pod-identity-association --cluster-name CLUSTER --namespace runassay \
#       --service-account runassay-evidence --role-arn ROLE
# - Create the database runassay, owned by the user runassay, and as the master user run in it: create extension vector
# - Store the database's password and the RDS certificate bundle:
#     kubectl -n runassay create secret generic runassay-database --from-literal password=…
#     kubectl -n runassay create configmap rds-ca --from-file ca.crt=global-bundle.pem
publicUrl: https://runassay.example.com

image:
  registry: 111122223333.dkr.ecr.eu-west-1.amazonaws.com

# The AWS Load Balancer Controller finds the host's certificate in ACM.
ingress:
  className: alb
  annotations:
    alb.ingress.kubernetes.io/scheme: internet-facing
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/listen-ports: '[{"HTTPS": 443}]'
    alb.ingress.kubernetes.io/healthcheck-path: /healthz
    # A call may wait 300 seconds for its run; the default is 60.
    alb.ingress.kubernetes.io/load-balancer-attributes: idle_timeout.timeout_seconds=330
    alb.ingress.kubernetes.io/target-group-attributes: deregistration_delay.timeout_seconds=30

serviceDefaults:
  replicas: 2
services:
  edge:
    autoscaling: {enabled: true}
    # A load balancer takes longer than kube-proxy to drop a pod.
    drainSeconds: 20

postgres:
  # Used only if you remove `external`. It needs the EBS CSI driver and a StorageClass of this name.
  storageClassName: gp3
  external:
    url: postgres://runassay@runassay.abcdefghijkl.eu-west-1.rds.amazonaws.com:5432/runassay?sslmode=verify-full
    passwordSecret: runassay-database
    caConfigMap: rds-ca

artifacts:
  retentionDays: 90
  s3:
    bucket: example-runassay-artifacts
    region: eu-west-1
