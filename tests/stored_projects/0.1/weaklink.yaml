# Synthetic notes. output/ and answers.json are as weaklink 0.1 wrote them: do not refit here.
version: 1
corpus: notes
vocabulary: {paths: vocabulary.csv, types: [T047, T184]}
labeling_functions:
  - exact_match
  - abbreviations
  - short_forms
  - crf_tagger: {learns_from: [exact_match]}
  - extractor: {use: imported, output: extractor.csv}
