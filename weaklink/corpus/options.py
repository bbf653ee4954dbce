"""The settings of a corpus, for what cannot be recognised from its files."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Format = Literal["text", "table", "pubtator", "bioc", "brat", "pipe"]


class CorpusOptions(BaseModel):
    """How to read a corpus. The defaults suit most.

    Attributes
    ----------
    encoding
        Of every text file.
    format
        Read the files as this format, whatever their names and first lines suggest.
    id_column, text_column, patient_column, note_type_column, date_column
        The header of each column of a table, where it is not one of the usual ones.
    keep_columns
        More columns of a table, to pass through as `Document.metadata`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: str = "utf-8"
    format: Format | None = None
    id_column: str | None = None
    text_column: str | None = None
    patient_column: str | None = None
    note_type_column: str | None = None
    date_column: str | None = None
    keep_columns: tuple[str, ...] = ()
