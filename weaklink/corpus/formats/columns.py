"""The headers under which tables of notes and of mentions usually keep each field, best first."""

#: Among them are those of MIMIC-III (ROW_ID), MIMIC-IV (note_id), OMOP's NOTE and MTSamples.
NOTE_COLUMNS = {
    "id": ("doc_id", "note_id", "document_id", "report_id", "id", "row_id", "pmid"),
    "text": (
        *("text", "note_text", "report_text", "document_text", "transcription", "note"),
        *("report", "content", "body", "abstract"),
    ),
    "patient": ("patient", "patient_id", "subject_id", "person_id", "mrn"),
    "note_type": ("note_type", "category", "document_type", "note_title", "medical_specialty"),
    "date": ("date", "note_date", "chartdate", "charttime", "note_datetime"),
}

MENTION_COLUMNS = {
    "doc_id": (
        *("doc_id", "note_id", "document_id", "report_id", "doc", "document", "pmid"),
        *("file_name", "file", "row_id", "id"),
    ),
    "spans": ("spans", "span", "offsets"),
    "start": ("start", "begin", "start_offset", "start_char", "char_start", "span_start"),
    "end": ("end", "stop", "end_offset", "end_char", "char_end", "span_end"),
    "cui": ("cui", "umls_cui", "concept_id", "identifier", "kb_id", "mesh", "code", "concept"),
    "probability": ("probability",),
    "semantic_type": ("semantic_type", "tui", "type", "class"),
    "negated": ("negated",),
    "uncertain": ("uncertain",),
    "subject": ("subject",),
    "section": ("section",),
}
