# Diseases in BC5CDR, label-free: the default LFs on the train split's text, scored on dev.
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt

vocabulary:
  paths:
    - ${WEAKLINK_DATA}/vocabularies/mesh-rrf
  types: [disorders]

end_models: [mlp]

evaluation:
  gold: ${WEAKLINK_DATA}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
  gold_types: [Disease]

output: ../runs/bc5cdr-disease
