"""The bulk of a text table, through Arrow's compiled parser.

That parser does not say on which line a row stands. So its result is used only where each line is one row of
the full width. Any other block is left to the slower reader, which names the faults.
"""

import numpy as np

from casewise.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_ROW_CHARACTERS
from casewise.reading.sheet import Block, Cells

CHUNK_BYTES = 1 << 18  # parsed at once; this stays in the processor's cache


def parsed_block(text: str, separator: str, line: int, width: int) -> Block | None:
    """Of whole lines, from `line` on."""
    import pyarrow  # slow, and a small table has no blocks
    from pyarrow import compute, csv

    if not 1 < width <= MAX_COLUMNS or not "\t" <= separator <= "~" or separator == " ":
        return None
    if "\0" in text or "\x1a" in text or ("\r" in text and text.count("\r") != text.count("\r\n")):
        return None
    data, names = text.encode(), [*map(str, range(width))]
    try:
        table = csv.read_csv(
            pyarrow.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=CHUNK_BYTES, column_names=names),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values='"' in text),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pyarrow.string())),
        )
    except pyarrow.ArrowInvalid:
        return None
    columns, row_length = [], 0
    for cells in table.columns:
        column = compute.dictionary_encode(cells).combine_chunks()
        texts = column.dictionary.to_numpy(zero_copy_only=False)
        joined = "".join(texts.tolist())
        longest = int(compute.binary_length(column.dictionary).to_numpy().max())
        row_length += 2 * longest + 3  # at most, with its quotes
        # Arrow takes a quote after a space for text, where the slower reader takes it for a quote.
        if (
            "\n" in joined
            or longest > MAX_CELL_CHARACTERS
            or (' "' in joined and any(map(_opens_late, texts)))
        ):
            return None
        if " " in joined:
            texts = np.array([cell.lstrip(" ") for cell in texts], dtype=object)
        columns.append(Cells(column.indices.to_numpy(), texts))
    if row_length > MAX_ROW_CHARACTERS or _has_lone_first_cells(columns):
        return None
    return Block(np.arange(line, line + len(table)), columns)


def release_memory() -> None:
    """Arrow keeps what it has used, which the cases are about to need."""
    import pyarrow

    pyarrow.default_memory_pool().release_unused()


def _opens_late(cell: str) -> bool:
    return cell.startswith(" ") and cell.lstrip(" ").startswith('"')


def _has_lone_first_cells(columns: list[Cells]) -> bool:
    """Whether a row is empty, or may be a footnote."""
    rows = np.arange(len(columns[0].codes))
    for cells in sorted(columns[1:], key=lambda cells: len(cells.distinct)):
        rows = rows[np.array([not text.strip() for text in cells.distinct])[cells.codes[rows]]]
        if not len(rows):
            return False
    return True
