"""A Word document on A4, with tables ruled as journals have them."""

import io
import re
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from casewise.report.formats import left_to_right
from casewise.report.tables import Cell, Row, Table

TEXT_WIDTH = 17.0  # cm
MOST_ROWS = 1_500  # of a table
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RULE = '<w:{} w:val="single" w:sz="8" w:color="000000"/>'
_MARGIN = '<w:{} w:w="40" w:type="dxa"/>'


class WordFile:
    def __init__(self, title: str) -> None:
        self._document: Any = docx.Document()
        page, about = self._document.sections[0], self._document.core_properties
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
        about.title, about.author, about.comments = _text(title)[:255], "", ""
        # Setting a style by its id spares python-docx a search of every style for each cell.
        self._styles = {
            "Cell": self._style("Cell", 9, after=1),
            "Number": self._style("Number", 9, after=1, alignment=WD_ALIGN_PARAGRAPH.RIGHT),
            "Note": self._style("Note", 9, after=10),
            "Code": self._style("Code", 9, after=6, font="Courier New"),
        }
        self._document.styles["Normal"].font.name = "Times New Roman"
        self._document.styles["Title"].font.size = Pt(20)
        for name in ("Title", "Heading 1", "Heading 2", "Caption"):
            self._document.styles[name].font.color.rgb = RGBColor(0, 0, 0)
        self._document.styles["Caption"].font.bold = False
        self.heading(title, 0)

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        self._document.add_heading(_text(text), level).paragraph_format.page_break_before = new_page

    def paragraph(self, text: str, style: str | None = None) -> None:
        self._document.add_paragraph(_text(text), style)

    def picture(self, png: bytes, label: str, caption: str, wide: bool) -> None:
        paragraph = self._document.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        shape = paragraph.add_run().add_picture(io.BytesIO(png), width=Cm(TEXT_WIDTH if wide else 11))
        shape._inline.docPr.set("descr", _text(caption))
        self._caption(label, caption)

    def table(self, table: Table, label: str, widths: list[float] | None = None) -> None:
        """With `widths`, in cm, its cells are prose and not numbers."""
        for part in table.parts():
            self._caption(label, f"{part.caption}.").paragraph_format.keep_with_next = True
            self._grid(part, widths)
            cut = len(part.rows) > MOST_ROWS
            self.paragraph(
                part.note + f" Only the first {MOST_ROWS:,} rows are here; results.json has all." * cut,
                "Note",
            )

    def save(self, path: Path) -> None:
        self._document.save(str(path))

    def _style(
        self, name: str, size: float, after: float, alignment: Any = None, font: str = "Times New Roman"
    ) -> str:
        style = self._document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.font.size, style.font.name = Pt(size), font
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing, layout.alignment = (
            Pt(2),
            Pt(after),
            1,
            alignment,
        )
        return style.style_id

    def _caption(self, label: str, text: str) -> Any:
        paragraph = self._document.add_paragraph(style="Caption")
        paragraph.add_run(f"{label}. ").bold = True
        paragraph.add_run(_text(text))
        return paragraph

    def _grid(self, table: Table, widths: list[float] | None) -> None:
        count, style = len(table.headings), "Cell" if widths else "Number"
        each = min(4.2, (TEXT_WIDTH - 3.2) / max(1, count - 1))
        grid = self._document.add_table(0, count)
        grid.autofit = False
        (layout,) = grid._tbl.tblPr.xpath("w:tblLayout")  # Word insists on the order of these
        layout.addprevious(_element("tblBorders", _RULE, "top", "bottom"))
        layout.addnext(_element("tblCellMar", _MARGIN, "left", "right"))
        for column, width in zip(
            grid.columns, widths or [TEXT_WIDTH - each * (count - 1), *[each] * (count - 1)], strict=True
        ):
            column.width = Cm(width)
        header = Row(table.headings[0], [Cell(text, bold=True) for text in table.headings[1:]], "group")
        rows = [header, *table.rows[:MOST_ROWS]]
        for row in rows:
            line = grid.add_row()
            flags = line._tr.get_or_add_trPr()
            flags.append(parse_xml(f"<w:cantSplit {nsdecls('w')}/>"))
            if row is header:
                flags.append(parse_xml(f"<w:tblHeader {nsdecls('w')}/>"))
            name = Cell(row.name, [row.remark] if row.remark else (), row.style == "group")
            places = line.cells
            if not row.cells:
                places[0].merge(places[-1])
            for at, (place, cell) in enumerate(zip(places, (name, *row.cells), strict=False)):
                # A short table stays on one page, and a group's name with its first row.
                self._fill(place, cell, style if at else "Cell", len(rows) <= 15 or row.style == "group")
                if row is header:
                    place._tc.get_or_add_tcPr().append(_element("tcBorders", _RULE, "bottom"))

    def _fill(self, place: Any, cell: Cell, style: str, keep_with_next: bool) -> None:
        paragraph = place.paragraphs[0]
        paragraph._p.style = self._styles[style]
        paragraph.paragraph_format.keep_with_next = keep_with_next or None
        paragraph.add_run(_text(cell.text)).bold = cell.bold or None
        for text in cell.beneath:
            paragraph.add_run(f"\n{_text(text)}").font.size = Pt(7)


def _element(name: str, side: str, *sides: str) -> Any:
    return parse_xml(f"<w:{name} {nsdecls('w')}>{''.join(map(side.format, sides))}</w:{name}>")


def _text(text: str) -> str:
    return left_to_right(_NOT_IN_XML.sub(" ", text))
