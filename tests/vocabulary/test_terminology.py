import gzip
import io
import random
import zipfile

import pytest

from weaklink.errors import ConfigError, InputError, WeaklinkError
from weaklink.vocabulary.options import VocabularyOptions
from weaklink.vocabulary.source_files import vocabulary_files
from weaklink.vocabulary.terminology import read_terminology


def atom(cui, name, source="MSH", language="ENG", status="S", suppress="N"):
    return f"{cui}|{language}|{status}|L1|PF|S1|Y|A1||||{source}|PT|X|{name}|0|{suppress}|256|\n"


META = {
    "MRCONSO.RRF": atom("C1", "Asthma")
    + atom("C1", "Asthma", status="P")
    + atom("C1", '"Bronchial" asthma', "NCI")
    + atom("C1", "Asma", "MSHSPA", "SPA")
    + atom("C1", "Asthma NOS", suppress="O")
    + atom("C2", "Ménière's disease", status="P")
    + atom("C3", "NA", "NCI", status="P")
    + atom("C4", "Untyped", status="P"),
    "MRSTY.RRF": "C1|T047|B2|Disease or Syndrome|AT1||\nC2|T047|B2|Disease or Syndrome|AT2||\n"
    "C3|T083|A2|Geographic Area|AT3||\nC99|T047|B2|Disease or Syndrome|AT4||\n",
    "MRREL.RRF": "".join(
        f"{first}|A|CUI|{relation}|{second}|A|CUI||R||MSH|MSH|||{suppress}||\n"
        for first, relation, second, suppress in map(
            str.split, ["C1 PAR C2 N", "C1 PAR C2 N", "C2 CHD C1 N", "C1 PAR C1 N", "C3 PAR C4 O"]
        )
    ),
    "MRCUI.RRF": "C5|2020|SY|||C6|Y|\nC6|2021|SY|||C1|Y|\nC7|2020|DEL|||||\nC8|2020|RO|||C1|Y|\n"
    "C10|2020|SY|||C11|Y|\nC11|2020|SY|||C10|Y|\nC12|2020|SY|||C10|Y|\n",
}
META_TABLES = [
    [
        ("C1", "Asthma", "MSH", True, True),
        ("C1", '"Bronchial" asthma', "NCI", False, True),
        ("C2", "Ménière's disease", "MSH", True, True),
        ("C3", "NA", "NCI", True, False),
        ("C4", "Untyped", "MSH", True, False),
    ],
    [("C1", "T047"), ("C2", "T047"), ("C3", "T083")],
    [("C1", "C2")],
    [("C5", "C1"), ("C6", "C1")],
]
OBO = r"""format-version: 1.2

[Term]
id: X:1
name: Disorder ! the root
xref: UMLS:C0000001

[Term]
id: X:2
name: Lung disorder
is_a: X:1 ! Disorder

[Term]
id: X:3
name: Asthma {source="Y:1"}
alt_id: X:30
synonym: "The \"wheeze\"" EXACT layperson []
synonym: "Wheezing" BROAD [EXACT:1]
synonym: "Phthisic" EXACT obsolete_synonym []
xref: UMLS_CUI:C0000003
xref: UMLS:C0000004 {source="MONDO:equivalentTo"}
xref: UMLS:C0000005 {source="MONDO:obsoleteEquivalent"}
is_a: X:2 {source="Y:2"} ! Lung disorder

[Term]
id: X:4
name: obsolete Catarrh
is_obsolete: true
replaced_by: X:3

[Typedef]
id: part_of
name: part of
"""
TABLE = """Code,Term,Source,Semantic type,Language,Parent
007,NA,,"Amino Acid, Peptide, or Protein",en,
 007 ,Sodium,lab,T196|elii,,8
8,Salt,lab,T168,English,
8,Sal,lab,,SPA,
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read(*paths, **options):
    tables = read_terminology(paths, VocabularyOptions(**options))
    return [[tuple(row.values()) for row in table.to_pylist()] for table in tables]


def selected(*paths, **options):
    return {name for _, name, _, _, chosen in read(*paths, **options)[0] if chosen}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def changed(change):
    return {name: change(text) for name, text in META.items()}


def packed(content):
    return gzip.compress(content, mtime=0)


CONSO = META["MRCONSO.RRF"].encode()
MID_CHARACTER = CONSO.index("é".encode()) + 1
PARTS = {
    "MRCONSO.RRF.aa.gz": packed(CONSO[:MID_CHARACTER]),
    "MRCONSO.RRF.ab.gz": packed(CONSO[MID_CHARACTER:]),
    "MRSTY.RRF.gz": packed(META["MRSTY.RRF"].encode()),
    "MRCUI.RRF.gz": packed(META["MRCUI.RRF"].encode()),
}
RELATIONS = {"MRREL.RRF.aa.gz": packed(META["MRREL.RRF"].encode())}
FULL_RELEASE = {
    "2025ab-1-meta.nlm": zipped(under("2025AB/META", PARTS)),
    "2025ab-2-meta.nlm": zipped(under("2025AB/META", RELATIONS)),
    "mmsys.zip": zipped({"run.sh": ""}),
}
LAYOUTS = {
    "folder": (META, "."),
    "folder above": ({**under("2025AB/META", META), "README.txt": "", "MRSAT.RRF": "?"}, "."),
    "lone file": (META, "MRCONSO.RRF"),
    "parts": (PARTS | RELATIONS, "."),
    "first part": (PARTS | RELATIONS, "MRCONSO.RRF.aa.gz"),
    "unpacked beside packed": (PARTS | META, "."),
    "plain zip": ({"umls.zip": zipped(under("2025AB/META", META))}, "umls.zip"),
    "full zip": ({"umls.zip": zipped(under("2025AB-full", FULL_RELEASE))}, "umls.zip"),
    "full zip unpacked": (FULL_RELEASE, "."),
    "lower case": ({name.lower(): text for name, text in META.items()}, "."),
    "windows": (changed(lambda text: "\ufeff" + text.replace("\n", "\r\n")), "."),
    "no last pipe": (changed(lambda text: text.replace("|\n", "\n")), "."),
    "empty lines": (changed(lambda text: text.replace("\n", "\n \n").rstrip()), "."),
}


@pytest.fixture
def meta(tmp_path):
    return write(tmp_path / "META", META)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_the_umls_reads_the_same(tmp_path, layout):
    files, path = LAYOUTS[layout]
    assert read(write(tmp_path, files) / path) == META_TABLES


def test_a_lone_file_depends_on_the_files_beside_it(meta):
    assert {file.name for file in vocabulary_files([meta / "MRCONSO.RRF"])} == set(META)


def test_medgen(tmp_path):
    files = {
        "MGCONSO.RRF": "#CUI|TS|STT|ISPREF|AUI|SAUI|SCUI|SDUI|SAB|TTY|CODE|STR|SUPPRESS|\n"
        "CN1|P|PF|Y|A1||||GTR|PT|X|Gout|N|\nCN1|S|PF|Y|A2||||GTR|PT|X|Podagra|Y|\n",
        "MGSTY.RRF": "#CUI|TUI|STN|STY|ATUI|\nCN1|T047|B2|Disease or Syndrome|AT1|\n",
        "MERGED.RRF": "#CUI|to CUI|\nCN0|CN1|\n",
    }
    expected = [[("CN1", "Gout", "GTR", True, True)], [("CN1", "T047")], [], [("CN0", "CN1")]]
    assert read(write(tmp_path, files)) == expected


def test_filters(meta):
    assert selected(meta, languages="spa") == {"Asma"}
    assert selected(meta, languages="all", sources="NCI,mshspa") == {"Asma", '"Bronchial" asthma'}
    assert selected(meta, exclude_sources="MSH", types="all") == {'"Bronchial" asthma', "NA"}
    assert selected(meta, suppressed=True) - selected(meta) == {"Asthma NOS"}
    assert selected(meta, types="GEOG") == {"NA"}


@pytest.mark.parametrize(
    ("name", "content"), [("own.txt", "# ours\nC5 # retired\nC77\n"), ("own.csv", "n,CUI\nx,C1\n")]
)
def test_own_cuis_select_and_drop_nothing(meta, tmp_path, name, content):
    names = read(meta, cuis=write(tmp_path, {name: content}) / name)[0]
    assert [(row[0], row[4]) for row in names] == [(r[0], r[0] == "C1") for r in META_TABLES[0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"languages": "FRE"}, "`languages`.*ENG, SPA"),
        ({"sources": "SNOMED"}, "`sources`.*MSH, NCI"),
        ({"exclude_sources": "MSH,NCI"}, "`exclude_sources`.*MSH, NCI"),
        ({"types": "drugs"}, r"`types: drugs`.*T047 \(Disease or Syndrome\)"),
        ({"cuis": ["D1"]}, "`cuis`.*C1"),
        ({"cuis": ["C3"]}, "`types`.*`cuis`"),
    ],
)
def test_a_filter_that_leaves_nothing_says_what_the_files_have(meta, options, message):
    with pytest.raises(ConfigError, match=message):
        read(meta, **options)


def test_files_merge_by_current_id_and_share_their_types(meta, tmp_path):
    own = write(tmp_path, {"own.tsv": "id\tname\nC5\tRAD\nC3\tNamibia\nC4\tFour\nL1\tLocal\n"})
    names = read(meta, own / "own.tsv")[0]
    assert [(cui, chosen) for cui, _, source, _, chosen in names if source == "own"] == [
        ("C1", True),
        ("C3", False),
        ("C4", True),
        ("L1", True),
    ]


def test_obo_by_its_own_ids(tmp_path):
    assert read(write(tmp_path, {"x.obo": OBO}), obo_ids="own") == [
        [
            ("X:1", "Disorder", "x", True, True),
            ("X:2", "Lung disorder", "x", True, True),
            ("X:3", "Asthma", "x", True, True),
            ("X:3", 'The "wheeze"', "x", False, True),
            ("X:3", "Wheezing", "x:related", False, True),
        ],
        [],
        [("X:2", "X:1"), ("X:3", "X:2")],
        [("X:30", "X:3"), ("X:4", "X:3")],
    ]


@pytest.mark.parametrize(("choice", "parent"), [("auto", "X:2"), ("umls", "C0000001")])
def test_obo_by_its_cross_references(tmp_path, choice, parent):
    names, _, parents, merged = read(write(tmp_path, {"x.obo": OBO}), obo_ids=choice)
    assert {row[0] for row in names} == {"C0000001", "C0000003", "C0000004", parent}
    assert parents[-2:] == [("C0000003", parent), ("C0000004", parent)]
    assert dict(merged) == {"X:1": "C0000001"} | dict.fromkeys(["X:3", "X:30", "X:4"], "C0000003")


def test_an_obo_term_without_a_cui_takes_that_of_its_label(tmp_path):
    table = (
        "id,name\nL1,Lung disorder\nC0000008,Lung\nC0000008,lung disorder\nC0000009,LUNG DISORDER"
    )
    names, _, parents, _ = read(write(tmp_path, {"x.obo": OBO, "y.csv": table}))
    assert ("C0000009", "Lung disorder", "x", True, True) in names
    assert ("C0000003", "C0000009") in parents


def test_related_synonyms_go_with_their_source_or_alone(tmp_path):
    write(tmp_path, {"x.obo": OBO})
    assert selected(tmp_path, sources="x") - selected(tmp_path, exclude_sources="x:related") == {
        "Wheezing"
    }


def test_a_table_with_every_column(tmp_path):
    assert read(write(tmp_path, {"terms.csv": TABLE})) == [
        [
            ("007", "NA", "terms", True, True),
            ("007", "Sodium", "lab", False, True),
            ("8", "Salt", "lab", True, False),
        ],
        [("007", "T116"), ("007", "T196"), ("8", "T168")],
        [("007", "8")],
        [],
    ]


def test_ctd_chemicals(tmp_path):
    text = (
        "# Fields:\n# ChemicalName\tChemicalID\tCasRN\tParentIDs\tSynonyms\n#\n"
        "Chemicals\tMESH:D\t\t\t\nAcids\tMESH:D1\t\tMESH:D\t\n"
        'Aspirin\tMESH:D2\t50-78-2\tMESH:D1\t2,2"-ASA|Ecotrin\n'
    )
    names, _, parents, _ = read(write(tmp_path, {"CTD_chemicals.tsv": text}))
    expected = [("D1", "Acids"), ("D2", "Aspirin"), ("D2", '2,2"-ASA'), ("D2", "Ecotrin")]
    assert [row[:2] for row in names] == expected
    assert parents == [("D2", "D1")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("MRCONSO.RRF", atom("C1", "a") + "\nC2|ENG|b|\n", "line 3: the row has 3 fields"),
        ("MRCONSO.RRF", atom("C1", "a") + atom("C2", "a|b"), "line 2: the row has 19 fields"),
        ("MRCONSO.RRF", atom("C1", "a") + atom("", "b"), "line 2: .* an id"),
        ("MRCONSO.RRF", atom("C1", "é").encode("cp1252"), "line 1: this is not UTF-8"),
        ("MRCONSO.RRF", atom("C1", "a" * 10_001), "line 1: .* limit"),
        ("MRCONSO.RRF", atom("C1", "a") * 90_000 + "C2|\n", "line 90001"),
        ("MRCONSO.RRF", "", "no concept"),
        ("MRCONSO.RRF.ab", atom("C1", "a"), r"MRCONSO\.RRF\.aa, is missing"),
        ("MRSTY.RRF", META["MRSTY.RRF"], "no MRCONSO"),
        ("atoms.RRF", atom("C1", "a"), "must be called"),
        ("umls.zip", "not a zip", "zip archive"),
        ("umls.zip", zipped({"notes.txt": ""}), "no MRCONSO"),
        ("x.obo", "[Term]\nname: a\n", "line 1: .* no `id:`"),
        ("x.obo", "[Term]\nid: X:1\nname: a\n\nid: X:2\n", "line 5: .* second id"),
        ("x.obo", '[Term]\nid: X:1\nsynonym: "a EXACT\n', "line 3: .* quotes"),
        ("x.csv", "id,name\n1,a\n,b\n", "line 3: the row has no id"),
        ("x.csv", "id,name,type\n1,a,problem\n", "line 2: .* `types: all`"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files_name_the_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(write(tmp_path, {name: content}) / name)


FUZZED = {
    "MRCONSO.RRF": CONSO,
    "MRCONSO.RRF.gz": packed(CONSO),
    "umls.zip": zipped(FULL_RELEASE),
    "plain.zip": zipped(META),
    "x.obo": OBO.encode(),
    "x.csv": TABLE.encode(),
}


def mutated(content, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        new = rng.choice([b"", rng.randbytes(1), *(bytes([byte]) for byte in b'|\n\r"\\,:#[\0 ')])
        content = content[:at] + new + content[at + rng.choice([0, 1, 1, 1, 30, 300]) :]
    return content


@pytest.mark.parametrize("name", FUZZED)
def test_a_damaged_file_is_read_soundly_or_refused_clearly(tmp_path, name):
    rng = random.Random(name)
    for _ in range(100):
        try:
            names = read(write(tmp_path, {name: mutated(FUZZED[name], rng)}) / name)[0]
        except WeaklinkError:
            continue
        assert any(row[4] for row in names)
        assert all(cui and text for cui, text, *_ in names)


def test_mesh_equals_a_plain_reading(data):
    folder = data / "vocabularies" / "mesh-rrf"
    with gzip.open(folder / "MRCONSO.RRF.gz", "rt", encoding="utf-8") as lines:
        expected = [(f[0], f[14].strip(), f[11]) for f in (line.split("|") for line in lines)]
    found = read_terminology([folder], VocabularyOptions())
    assert list(zip(*(c.to_pylist() for c in found.names.columns[:3]), strict=True)) == expected
    assert {"old": "OMIM:100800", "new": "D000130"} in found.merged.to_pylist()


def test_ctd_diseases_have_the_ids_of_mesh(data):
    names, _, parents, merged = read(data / "vocabularies" / "CTD_diseases.tsv.gz")
    assert ("D001249", "Bronchial Asthma", "CTD_diseases", False, True) in names
    assert ("D001249", "D001982") in parents
    assert ("OMIM:100800", "D000130") in merged


def test_the_clinical_files_merge_by_cui(data):
    files = ["hp.obo.gz", "disease-cuis.tsv.gz", "medgen-NAMES.RRF.gz"]
    names, _, _, merged = read(*(data / "vocabularies" / name for name in files))
    assert {"hp", "MONDO", "GTR"} <= {row[2] for row in names if row[0] == "C0004096"}
    assert ("HP:0033726", "C0024143") in merged  # lupus nephritis, which has no cross-reference
