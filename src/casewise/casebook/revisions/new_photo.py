"""The photos of new cases, as a revision is given them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from casewise.casebook.database import Unwritable
from casewise.casebook.records.encoding import first_names, photos_of
from casewise.casebook.records.ledger import open_ledger
from casewise.casebook.records.photos import jpeg_of
from casewise.casebook.records.pictures import Picture
from casewise.casebook.records.vectors import keep_vectors, vectors_of
from casewise.cases.photos import Photos
from casewise.diagnosis.account import PhotoAccount, PhotoStatus
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.errors import InputError, warn
from casewise.photos.encoder import open_encoder
from casewise.reading.sheet import Sheet
from casewise.reading.study import Study
from casewise.reading.study_files import StudyFiles
from casewise.validation.run import Progress


@dataclass(frozen=True)
class NewPhoto:
    """That of one case, or of each row of a table."""

    vectors: Photos | None = None
    withheld: PhotoStatus | None = None  # why the model is given none
    rows: Collection[int] = (0,)  # that have a photo which is withheld

    def explained(self, diagnoses: Iterable[Diagnosis]) -> list[Diagnosis]:
        """The model takes a withheld photo for an absent one."""
        return [
            replace(own, photo=PhotoAccount(self.withheld)) if self.withheld and row in self.rows else own
            for row, own in enumerate(diagnoses)
        ]


NO_PHOTO, LEFT_OUT, NO_ENCODER = NewPhoto(), NewPhoto(withheld="left out"), NewPhoto(withheld="no encoder")


def of_picture(encoder_name: str, picture: Picture) -> NewPhoto:
    """The picture keeps its vector, so it is encoded only once. Nothing in this file fetches an encoder."""
    try:
        encoder = open_encoder(encoder_name)
        if encoder.identity not in picture.vectors:
            picture.vectors[encoder.identity] = encoder.encode(picture.jpeg)
    except InputError:
        return NO_ENCODER
    return NewPhoto(Photos.of(encoder.identity, [picture.vectors[encoder.identity]]))


def of_saved_photo(encoder_name: str, path: Path, photo: int) -> NewPhoto:
    """If it has no vector yet, the casebook gains one."""
    try:
        encoder = open_encoder(encoder_name)
        with open_ledger(path) as ledger:
            vectors = vectors_of(ledger.database, encoder.identity, [photo])
            jpeg = None if vectors else jpeg_of(ledger.database, photo)
        if jpeg:
            vectors = {photo: encoder.encode(jpeg)}
            with suppress(Unwritable), open_ledger(path, write=True) as ledger:
                keep_vectors(ledger.database, encoder.identity, vectors)
    except InputError:
        return NO_ENCODER
    return NewPhoto(Photos.of(encoder.identity, [vectors.get(photo)]))


def of_table(study: Study, sheet: Sheet, folder: StudyFiles, progress: Progress | None) -> NewPhoto:
    if not (rows := {row for row, name in enumerate(first_names(study, sheet)) if name}):
        return NO_PHOTO
    try:
        return NewPhoto(photos_of(study, sheet, folder, open_encoder(study.photos.encoder), progress))
    except InputError as fault:
        warn("The photos do not count, and the answers rest on the findings alone. {fault}", fault)
        return replace(NO_ENCODER, rows=rows)
