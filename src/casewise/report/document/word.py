"""A document as a Word file on A4, with tables ruled as journals have them."""

import io
import re
from pathlib import Path
from typing import IO, Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from casewise.report.document.blocks import (
    Document,
    Figure,
    Heading,
    Paragraph,
    Row,
    Span,
    Table,
    Text,
    flattened,
    plain,
    spans,
)
from casewise.report.document.direction import left_to_right

TEXT_WIDTH = 17.0  # cm
MOST_ROWS = 1_500  # of a table
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RULE = '<w:{} w:val="single" w:sz="8" w:color="000000"/>'
_MARGIN = '<w:{} w:w="40" w:type="dxa"/>'
_STYLES = {"note": "Note", "code": "Code", "warning": "List Bullet"}


def write_word(document: Document, file: Path | IO[bytes]) -> None:
    word = _blank(document.title)
    word.add_heading(_text(document.title), 0)
    for block in flattened(document.blocks):
        match block:
            case Heading():
                heading = word.add_heading(_text(block.text), block.level)
                heading.paragraph_format.page_break_before = block.new_page
            case Paragraph():
                _fill(word.add_paragraph(style=_STYLES.get(block.style)), block.text)
            case Table():
                _fill(word.add_paragraph(style="Caption"), block.caption, keep_with_next=True)
                _table(word, block)
                cut = f" Only the first {MOST_ROWS:,} rows are here." if len(block.rows) > MOST_ROWS else ""
                _fill(word.add_paragraph(style="Note"), block.note + cut)
            case Figure():
                _figure(word, block)
    word.save(str(file) if isinstance(file, Path) else file)


def _blank(title: str) -> Any:
    word: Any = docx.Document()
    page, about = word.sections[0], word.core_properties
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    about.title, about.author, about.comments = _text(title)[:255], "", ""
    for name, space_after in (("Cell", 1), ("Number", 1), ("Note", 10), ("Code", 6)):
        style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.font.size, style.font.name = Pt(9), "Courier New" if name == "Code" else "Times New Roman"
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(2), Pt(space_after), 1
    word.styles["Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    word.styles["Normal"].font.name = "Times New Roman"
    word.styles["Title"].font.size = Pt(20)
    for name in ("Title", "Heading 1", "Heading 2", "Caption"):
        word.styles[name].font.color.rgb = RGBColor(0, 0, 0)
    return word


def _figure(word: Any, figure: Figure) -> None:
    paragraph = word.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    picture = io.BytesIO(figure.chart.drawing.png)
    shape = paragraph.add_run().add_picture(picture, width=Cm(TEXT_WIDTH if figure.wide else 11))
    shape._inline.docPr.set("descr", _text(figure.title))
    _fill(word.add_paragraph(style="Note"), [Span(f"{figure.title}. ", "bold"), figure.caption])


def _table(word: Any, table: Table) -> None:
    header = Row([[Span(heading, "bold")] for heading in table.headings])
    rows = [*([header] if table.headings else []), *table.rows[:MOST_ROWS]]
    grid = word.add_table(0, len(rows[0].cells))
    grid.autofit = False
    (layout,) = grid._tbl.tblPr.xpath("w:tblLayout")  # Word insists on the order of these
    layout.addprevious(_element("tblBorders", _RULE, "top", "bottom"))
    layout.addnext(_element("tblCellMar", _MARGIN, "left", "right"))
    for column, width in zip(grid.columns, _widths(rows), strict=True):
        column.width = Cm(width)
    for row in rows:
        line, heads_group = grid.add_row(), len(row.cells) == 1
        for flag in ("cantSplit", "tblHeader") if row is header else ("cantSplit",):
            line._tr.get_or_add_trPr().append(_element(flag))
        places, cells = line.cells, [[Span(plain(row.cells[0]), "bold")]] if heads_group else row.cells
        if heads_group:
            places[0].merge(places[-1])
        for at, (place, cell) in enumerate(zip(places, cells, strict=False)):
            paragraph = place.paragraphs[0]
            # Set by its id, as python-docx would search every style for each cell.
            paragraph._p.style = "Cell" if at in table.worded else "Number"
            _fill(paragraph, cell, keep_with_next=len(rows) <= 15 or heads_group or row is header)
            if row is header:
                place._tc.get_or_add_tcPr().append(_element("tcBorders", _RULE, "bottom"))


def _widths(rows: list[Row]) -> list[float]:
    """Shared out by need: a column takes its longest line, though a heading may break between words."""
    needs = []
    for heading, *cells in zip(*(row.cells for row in rows if len(row.cells) > 1), strict=True):
        lines = [*plain(heading).split(), *(line for cell in cells for line in plain(cell).split("\n"))]
        needs.append(2 + min(40, max(map(len, lines), default=0)))
    return [TEXT_WIDTH * need / sum(needs) for need in needs]


def _fill(paragraph: Any, text: Text, keep_with_next: bool = False) -> None:
    paragraph.paragraph_format.keep_with_next = keep_with_next or None
    for span in spans(text):
        run = paragraph.add_run(_text(plain([span])))
        if span.style == "small":
            run.font.size = Pt(7)
        elif span.style in ("bold", "alarm"):
            run.bold = True


def _element(name: str, side: str = "", *sides: str) -> Any:
    return parse_xml(f"<w:{name} {nsdecls('w')}>{''.join(map(side.format, sides))}</w:{name}>")


def _text(text: str) -> str:
    return left_to_right(_NOT_IN_XML.sub(" ", text))
