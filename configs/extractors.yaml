# The real cTAKES, a CRF on CliNER's design, exact match and SimString as voters on BC5CDR's
# diseases, label-free. Run `weaklink setup ctakes` first; it needs Java and Maven.
version: 1

corpus:
  paths:
    - ${WEAKLINK_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt

vocabulary:
  paths:
    - ${WEAKLINK_DATA}/vocabularies/mesh-rrf
  types: [disorders]

labeling_functions:
  - ctakes      # a local run; or set `output` to a folder of XMI, or `url` to a service
  - crf_tagger  # learns from exact_match; with CliNER's own files, list `cliner` and set `output`
  - exact_match
  - simstring
  # Those four share a dictionary, so they are one source. Snorkel needs three.
  - generic_words
  - junk_aliases
  - context

evaluation:
  gold: ${WEAKLINK_DATA}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
  gold_types: [Disease]

output: ../runs/extractors
