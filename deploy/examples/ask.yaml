# First: runassay ingest --collection acme examples/acme/documents
# For a cluster, run that with RUNASSAY_URL and RUNASSAY_API_KEY set. The model's key comes from the tenant's
# modelSecret, as in task.yaml.
apiVersion: runassay.dev/v1alpha1
kind: Run
metadata:
  name: who-made-it
spec:
  ask:
    collection: acme
    question: Who created the navigation algorithm in Acme's flagship product, and what is their academic background?
