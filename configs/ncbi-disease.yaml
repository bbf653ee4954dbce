# NCBI Disease, label-free: the default LFs on the train split's text, scored on dev.
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/ncbi-disease/NCBItrainset_corpus.txt

vocabulary:
  paths:
    - ${WEAKLINK_DATA}/vocabularies/mesh-rrf
  types: [disorders]

end_models: [mlp]

evaluation:
  gold: ${WEAKLINK_DATA}/ncbi-disease/NCBIdevelopset_corpus.txt

output: ../runs/ncbi-disease
