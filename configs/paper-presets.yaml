# The sentence classifiers with the settings of Venkataraman's "Scaling Up Medical Entity
# Extraction", on the diseases of BC5CDR. See docs/end-models.md.
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt

vocabulary:
  paths:
    - ${WEAKLINK_DATA}/vocabularies/mesh-rrf
  types: [disorders]

end_models:
  paper-logreg:
    use: logreg
    hash_bits: 12
    phrases: false
    names: false
  paper-mlp:
    use: mlp
    hash_bits: 12
    phrases: false
    names: false
    batch_size: 1024
    learning_rate: 0.001
    embedding_rate: 0.05
    layers: [2048, 1024]
    dropout: [0.4, 0.2]
  paper-cnn:
    use: cnn
    hash_bits: 12
    phrases: false
    names: false
    batch_size: 1024
    learning_rate: 0.001
    embedding_rate: 0.05
    embedding: 256
    filters: [256, 64]  # the paper also tried [256] and [64, 32, 16]
    kernel: 3           # and 4
    dropout: 0.2
    pooling: flatten

evaluation:
  gold: ${WEAKLINK_DATA}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
  gold_types: [Disease]

output: ../runs/paper-presets
