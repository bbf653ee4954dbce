# The experiment of Venkataraman's "Scaling Up Medical Entity Extraction" on BC5CDR's diseases:
# each classifier learns from one extractor, their union, or the label model. Run
# `weaklink setup ctakes` first, then the `weaklink sweep` command in docs/end-models.md.
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt

vocabulary:
  paths:
    - ${WEAKLINK_DATA}/vocabularies/mesh-rrf
  types: [disorders]

labeling_functions: [ctakes, crf_tagger, exact_match, simstring]

end_models: [logreg, mlp, cnn]

evaluation:
  gold: ${WEAKLINK_DATA}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
  gold_types: [Disease]

output: ../runs/paper-experiment
