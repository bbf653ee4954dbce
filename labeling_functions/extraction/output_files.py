"""Finding the file that an extractor wrote for a document."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from weaklink import InputError, files_in, shown_id


class OutputFiles:
    """The files under a folder, by the id of the document that each is named after.

    The output for `ward/n1` may be `ward/n1.txt.xmi`, `ward/n1.xmi` or, from a program that
    keeps no folders, `n1.xmi`. A corpus without folders may have its output in several.
    """

    def __init__(self, root: Path, suffixes: tuple[str, ...]) -> None:
        self._by_id: dict[str, list[Path]] = defaultdict(list)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in files_in(root):
            relative = file.relative_to(root if root.is_dir() else root.parent).as_posix()
            name = PurePosixPath(relative.removesuffix(".gz"))
            if name.suffix.lower() in suffixes:
                for doc_id in document_ids(str(name.with_suffix(""))):
                    self._by_id[doc_id].append(file)
                    self._by_name[doc_id.rpartition("/")[2]].append(file)
        if not self._by_id:
            raise InputError(root, f"there is no {' or '.join(suffixes)} file. Check the path.")

    def find(self, doc_id: str) -> Path | None:
        """Return the document's file, if it has one."""
        folder, _, name = doc_id.rpartition("/")
        found = self._by_id.get(doc_id) or (self._by_id if folder else self._by_name).get(name)
        if found and len(found) > 1:
            problem = (
                f"both this and {found[1]} are named after document {shown_id(doc_id)}. Remove one."
            )
            raise InputError(found[0], problem)
        return found[0] if found else None


def document_ids(name: str) -> list[str]:
    """Return the ids that a note's file name may stand for.

    >>> document_ids("ward/n1.txt"), document_ids("12.3")
    (['ward/n1.txt', 'ward/n1'], ['12.3'])
    """
    stem, _, suffix = name.rpartition(".")
    return [name, stem] if stem and suffix.isalpha() else [name]
