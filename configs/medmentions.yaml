# The linker, supervised, on an approximate rebuild of MedMentions ST21pv: the train split's gold
# trains it, and dev scores it. The scores are not comparable with published ones.
# First write the train split's wordings as a vocabulary:
#   python benchmarks/end_models.py wordings \
#     $WEAKLINK_DATA/medmentions-approx/st21pv_approx_trng.pubtator.txt.gz runs/medmentions-terms.csv
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/medmentions-approx/st21pv_approx_trng.pubtator.txt.gz

vocabulary:
  paths:
    - ../runs/medmentions-terms.csv
    - ${WEAKLINK_DATA}/vocabularies/disease-cuis.tsv.gz
    - ${WEAKLINK_DATA}/vocabularies/hp.obo.gz
    - ${WEAKLINK_DATA}/vocabularies/medgen-NAMES.RRF.gz
  types: all

labeling_functions: [exact_match]

end_models:
  linker:
    gold: ${WEAKLINK_DATA}/medmentions-approx/st21pv_approx_trng.pubtator.txt.gz
    gold_only: true
    concepts: 20000
    epochs: 3

evaluation:
  gold: ${WEAKLINK_DATA}/medmentions-approx/st21pv_approx_dev.pubtator.txt.gz

output: ../runs/medmentions
