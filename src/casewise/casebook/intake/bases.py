"""The columns in which a table says how each outcome is known. An export writes them, too."""

from collections.abc import Iterator

from casewise.casebook.records.basis import Basis, named_basis, read_basis
from casewise.casebook.records.stored_study import StoredStudy
from casewise.errors import InputError
from casewise.notices import Notice
from casewise.reading.sheet import Sheet


def basis_columns(stored: StoredStudy) -> tuple[str, str]:
    return stored.unused_name("basis"), stored.unused_name("stable_months")


class TableBases:
    """`columns` is empty if the table has none, or means something else by the word."""

    def __init__(self, stored: StoredStudy, sheet: Sheet) -> None:
        names, blank = basis_columns(stored), [""] * len(sheet)
        self._kinds, self._months = (sheet[n].texts().tolist() if n in sheet else blank for n in names)
        is_meant = any(self._months) or any(map(named_basis, {*self._kinds}))
        self.columns = names if is_meant else ()
        self._sheet, self._unread = sheet, list[Notice]()

    def of_row(self, position: int) -> Basis | None:
        """One that cannot be read is not stated, which `notes` then says."""
        if not self.columns:
            return None
        try:
            return read_basis(self._kinds[position], self._months[position])
        except InputError as fault:
            self._unread.append(fault.notice.at(self._sheet.line_place(int(self._sheet.lines[position]))))
            return None

    def notes(self) -> Iterator[Notice]:
        if unread := self._unread:
            yield Notice(
                "The basis of {count} {row|rows} is left as not stated. {first}", len(unread), unread[0]
            )
