# SemEval-2015 Task 14, for those who hold the ShARe and UMLS licences. It has not been run on
# them. Set SHARE_DATA to the folder with train/ and devel/, and UMLS_META to a META folder or
# a release zip. The gold's CUIs are from UMLS 2012AB; a later release maps them through MRCUI.
version: 1

corpus:
  paths:
    - ${SHARE_DATA}/train  # only the notes are read; add any other notes that you may use

vocabulary:
  paths:
    - ${UMLS_META}
  types: [disorders]  # ShARe's eleven types

end_models: [mlp]

evaluation:
  gold: ${SHARE_DATA}/devel

output: ../runs/semeval-2015
