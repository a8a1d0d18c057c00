# kubectl create secret generic models -n runassay --from-literal=OPENAI_API_KEY=…
# helm upgrade runassay charts/runassay -n runassay --reuse-values --set tenants.default.modelSecret=models
# kubectl apply -n runassay -f deploy/examples/task.yaml
#
# Or, without a cluster: OPENAI_API_KEY=… runassay run deploy/examples/task.yaml
apiVersion: runassay.dev/v1alpha1
kind: Run
metadata:
  name: count-the-pallets
spec:
  task:
    prompt: A lorry holds 6 rows of 7 pallets. One pallet is taken off. How many are left?
    ensemble:
      - {provider: openai, model: gpt-6.1-sol}
      - {provider: openai, model: gpt-6.1-terra}
      - {provider: openai, model: gpt-6-luna}
    outputExtractor: final_answer
    goldLabel: "41"
    budget: {maxCalls: 4}
