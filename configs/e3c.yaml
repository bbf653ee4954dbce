# Clinical cases with UMLS CUIs (E3C English layer 1), label-free. The 36 annotated cases are
# too few to split, so the models learn from their text and are scored on their annotations.
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/clinical/e3c

vocabulary:
  paths:
    - ${WEAKLINK_DATA}/vocabularies/hp.obo.gz
    - ${WEAKLINK_DATA}/vocabularies/disease-cuis.tsv.gz
    - ${WEAKLINK_DATA}/vocabularies/medgen-NAMES.RRF.gz

end_models: [mlp]

evaluation:
  gold: ${WEAKLINK_DATA}/clinical/e3c

discontinuous: covering  # as E3C's annotators marked them
output: ../runs/e3c
