import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from compression import zstd

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noisetrack.errors import InputError
from noisetrack.text import files
from noisetrack.text.files import read_lines
from noisetrack.text.tables import MissingHeaderError, read_table

FUZZ_SETTINGS = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
EXPECTED_CELLS = [{"id": "1", "text": "zéro, un"}, {"id": "2", "text": "None"}]


@pytest.fixture
def read_cells(tmp_path):
    def read_text(text, **options):
        (tmp_path / "table").write_bytes(text.encode())
        return [row.cells for row in read_table(tmp_path / "table", required=("id", "text"), **options)]

    return read_text


def write_workbook(path, sheets):
    """Write the least that makes an OpenDocument spreadsheet."""

    def format_cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    content = ""
    for name, rows in sheets.items():
        body = "".join(f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in rows)
        content += f'<table:table table:name="{name}">{body}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{content}</office:spreadsheet>")


@pytest.mark.parametrize(
    "text",
    [
        'id,text\n1,"zéro, un"\n2,None',
        "sep=;\r\nMy title\r\n\r\n ID ;Text\r\n1;zéro, un\r\n;\r\nid;text\r\n2;None;;\r\n",
        "id\ttext\n1\tzéro, un\n\ufeffid\ttext\n2\tNone\n",
        "id|sentence\r1|zéro, un\r2|None",
        '{"id": 1, "text": "z\\u00e9ro, un"}\n\n{"Sentence": "None", "id": "2"}\n',
        json.dumps(EXPECTED_CELLS, indent=2),
    ],
)
def test_table_formats_give_same_cells(read_cells, text):
    assert read_cells(text, aliases={"text": ["sentence"]}) == EXPECTED_CELLS


def test_workbook_is_read_from_its_only_table_sheet(tmp_path):
    path = tmp_path / "book.ods"
    table = [["Title"], ["ID", "Text"], [1, "zéro, un"], [2, "None"]]
    write_workbook(path, {"notes": [["a note"]], "test": table})
    rows = read_table(path, required=("id", "text"))
    assert [row.cells for row in rows] == EXPECTED_CELLS
    assert rows[0].origin == f"{path}, line 3"
    write_workbook(path, {"train": table, "test": table})
    with pytest.raises(InputError, match="several sheets: train, test"):
        read_table(path, required=("id", "text"))


def test_merged_workbook_cell_fills_its_rows(tmp_path):
    cells = [("A1", "id"), ("B1", "text")], [("A2", "1"), ("B2", "one")], [("A3", "2")]
    cell_xml = '<c r="{}" t="inlineStr"><is><t>{}</t></is></c>'
    rows = "".join(f"<row>{''.join(cell_xml.format(*cell) for cell in row)}</row>" for row in cells)
    relationship_type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relationships = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("_rels/.rels", relationships.format(relationship_type, "officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/workbook.xml", '<workbook><sheets><sheet name="a" r:id="r1"/></sheets></workbook>')
        archive.writestr(
            "xl/_rels/workbook.xml.rels", relationships.format(relationship_type, "worksheet", "worksheets/a.xml")
        )
        archive.writestr(
            "xl/worksheets/a.xml",
            f'<worksheet><sheetData>{rows}</sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells></worksheet>',
        )
    assert [row.cells["text"] for row in read_table(tmp_path / "book.xlsx", required=("text",))] == ["one", "one"]


def test_units_and_comments_are_stripped(tmp_path):
    (tmp_path / "table").write_text('Method,WER (%),Start [ms]\n# a "note, with, more, cells\ncmn,5,0\n')
    (row,) = read_table(tmp_path / "table", required=("wer",), skip_comments=True)
    assert row.cells == {"method": "cmn", "wer": "5", "start": "0"}
    assert row.units == {"wer": "%", "start": "ms"}


def test_stray_quotes_in_tsv_are_text(read_cells):
    texts = ['"One.', "Two.", 'Three."', '"Four," he said.', '"Five']
    cells = read_cells("id\ttext\n" + "".join(f"u\t{text}\n" for text in texts))
    assert [row["text"] for row in cells] == texts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,text\n1,"one\n2,two\n3,three"\n', "line 2: a quotation mark"),
        ('id,text,speaker\n1,"one,ana', "line 2: a quotation mark"),
        ("id,text\n1,one, two\n", "line 2: more cells"),
        ("id,text,Text\n", "two columns are named 'text'"),
        ('{"id": 1, "text": "a"}\n{"id": 2}', "line 2: the key 'text' is missing"),
        ('{"id": 1, "text": "a"}\n{"id": 2, "te', "line 2: invalid JSON"),
        ('{"id": 1, "text": "\\ud800"}', "line 1: invalid JSON"),
    ],
)
def test_malformed_table_is_refused_with_line(read_cells, text, message):
    with pytest.raises(InputError, match=message):
        read_cells(text)


def test_missing_header_has_own_error_type(read_cells):
    with pytest.raises(MissingHeaderError, match="id, text"):
        read_cells("u1 one two\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma), (".zst", zstd)])
def test_read_lines_decodes_and_decompresses(tmp_path, encoding, suffix, module):
    path = tmp_path / f"text{suffix}"
    content = module.compress("zéro\r\n語".encode(encoding))
    path.write_bytes(content)
    assert read_lines(path) == ["zéro", "語"]
    path.write_bytes(content[:-5])
    with pytest.raises(InputError, match="cannot be decompressed"):
        read_lines(path)


def test_legacy_code_page_is_refused_with_line(tmp_path):
    (tmp_path / "text").write_bytes("un\r\nzéro".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2: byte 0xE9 .* code page"):
        read_lines(tmp_path / "text")


def test_size_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_MEGABYTES", 1)
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"a" * (2 << 20)))
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_lines(tmp_path / "text.gz")


@FUZZ_SETTINGS
@given(st.lists(st.text('ab,;\t|" é', max_size=8).map(str.strip), max_size=4), st.sampled_from(",;\t|"))
def test_csv_writer_output_round_trips(read_cells, texts, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert [row["text"] for row in read_cells(buffer.getvalue())] == texts


@FUZZ_SETTINGS
@given(
    st.sampled_from([b"", b"id,text\n", b"id\ttext\n", b'{"id": 1, "text": 2}\n', b"\xff\xfe"]),
    st.binary(max_size=20) | st.text('{}[]":,\t\n\r1a\0', max_size=20).map(str.encode),
    st.sampled_from(["", ".gz", ".xlsx"]),
)
def test_arbitrary_bytes_give_rows_or_input_error(tmp_path, prefix, content, suffix):
    path = tmp_path / f"table{suffix}"
    path.write_bytes(prefix + content)
    try:
        rows = read_table(path, required=("id", "text"))
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(row.cells.keys() >= {"id", "text"} for row in rows)
