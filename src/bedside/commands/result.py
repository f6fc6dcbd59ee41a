"""How every result shows and saves itself."""

import dataclasses
import html
import json
import os
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

import polars as pl

from bedside.commands.declaration import Options, declared
from bedside.commands.out_folder import MANUSCRIPT, save_run
from bedside.errors import InputError, choose
from bedside.files import Writer, text_writer
from bedside.report import drawing, naming, record, terminal
from bedside.report.document import Document, Figure, Grave
from bedside.report.fonts import MissingFontWarning
from bedside.report.manuscript.arrangement import Paper, manuscript
from bedside.studies.study import GraveWarning, Study
from bedside.tables import write_csv
from bedside.tables.codebook import Labels
from bedside.version import __version__


class Result(Study):
    """Mixed in before a study's own result: `class Evaluation(Result, EvaluationStudy)`."""

    command: ClassVar[str]
    options: Mapping[str, Any]
    _other_paths: tuple[Path, ...] = ()
    """Files that the run read or wrote besides its `inputs`, which saving must leave alone."""

    @classmethod
    def _of(cls, study: Study, options: Options, other_paths: tuple[Path, ...] = ()) -> Self:
        fields = {field.name: getattr(study, field.name) for field in dataclasses.fields(study)}
        doubts = (warning for origin in study.inputs for warning in origin.warnings)
        fields["warnings"] = tuple(dict.fromkeys((*doubts, *study.warnings)))
        result = object.__new__(cls)
        result.__dict__.update(fields, options=_recorded_options(options), _other_paths=other_paths)
        return result

    def _document(self) -> Document:
        raise NotImplementedError

    def _paper(self) -> Paper | None:
        """What its manuscript adds to the document, if it has one."""
        return None

    @property
    def _labels(self) -> Labels:
        return next((each.labels for each in self.inputs if each.labels.columns), Labels())

    def _opening(self) -> tuple[Document, list[str]]:
        """The document with the grave warnings at its head, and the other warnings."""
        with naming.using(self._labels):
            document = self._document()
        grave = [Grave(f"Warning: {w}") for w in self.warnings if isinstance(w, GraveWarning)]
        others = [text for text in self.warnings if not isinstance(text, GraveWarning)]
        return dataclasses.replace(document, lead=[*grave, *document.lead]), others

    def _tables(self) -> dict[str, pl.DataFrame]:
        """What is saved as CSV, by the stem of the file's name."""
        return {}

    def _files(self) -> dict[str, Writer]:
        """Any other file, by name."""
        return {}

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables that `save` writes as CSV, as polars frames."""
        return self._tables()

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        main, *others = self.inputs or [None]
        envelope = {
            "format_version": record.FORMAT_VERSION,
            "bedside_version": __version__,
            "command": self.command,
            "options": self.options,
            "input": main,
            "other_inputs": others,
        }
        return record.plain(envelope) | record.plain(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_html(self) -> str:
        """The report, as one page."""
        from bedside.report.page import page

        with naming.using(self._labels):
            return page(*self._opening(), self.inputs, self.options, drawing.Pictures())

    def save(
        self, out: str | os.PathLike[str], *, figures: str | None = None, overwrite: bool = False
    ) -> Path:
        """Write the reports, results.json and the tables into a folder; return the report's path.

        `figures` is "svg", "pdf", "png" or "tiff", for a file of each figure too. The files of
        an earlier run are removed. A model, or another command's run, needs `overwrite`.
        """
        folder = Path(out)
        others = self._files()
        for name in others:
            if name.endswith(".bedside") and not overwrite:
                refuse_existing_model(folder / name)
        writers: dict[str, Writer] = {
            f"{name}.csv": partial(write_csv, frame) for name, frame in self._tables().items()
        }
        undrawn: set[str] = set()
        extension = None if figures is None else figure_format(figures)
        with naming.using(self._labels):
            reports, drawn = self._reports(undrawn)
        for figure in drawn:
            if extension:
                name = f"figures/{figure.name}.{extension}"
                writers[name] = partial(_draw, figure, extension, undrawn)
        writers |= others
        writers["results.json"] = text_writer(self.to_json() + "\n")
        writers |= reports
        inputs = [Path(origin.path) for origin in self.inputs if origin.path]
        inputs += map(Path, filter(None, [self._labels.path]))
        with naming.using(self._labels):
            save_run(folder, self.command, writers, [*inputs, *self._other_paths], overwrite)
        if undrawn:
            warnings.warn(MissingFontWarning.about(undrawn), stacklevel=2)
        return folder / "report.html"

    def _reports(self, undrawn: set[str]) -> tuple[dict[str, Writer], list[Figure]]:
        """The page and any manuscript, by their files' names, and all their figures."""
        from bedside.report.page import page

        document, cautions = self._opening()
        paper = self._paper()
        arranged = paper and manuscript(document, paper, cautions, self.inputs)
        pictures = drawing.Pictures(arranged.figures() if arranged else (), undrawn)
        html = page(document, cautions, self.inputs, self.options, pictures)
        writers, figures = {"report.html": text_writer(html)}, list(document.figures())
        if paper and arranged:
            from bedside.report import word

            writers = {MANUSCRIPT: partial(word.write, arranged, pictures.png), **writers}
            figures.append(paper.flow)
        return writers, figures

    def __repr__(self) -> str:
        return terminal.summary(*self._opening())

    def _repr_html_(self) -> str:
        # Without a base, a link to a section would load the notebook into the frame.
        page = self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        # A frame keeps the report's style and the notebook's apart.
        return (
            f'<iframe sandbox title="Report" srcdoc="{html.escape(page)}" '
            'style="width:100%;height:48rem;border:0;background:#fff"></iframe>'
        )


def _recorded_options(options: Options) -> dict[str, Any]:
    """A file is recorded by its name, and a frame, which holds patients' rows, by its kind."""
    known = {name: each.option for name, each in declared(type(options)).items()}
    return {
        name: _recorded(value, name in known and known[name].holds in ("table", "numbers", "model"))
        for name, value in options.keywords.items()
        if name not in known or known[name].recorded
    }


def _recorded(value: object, may_be_file: bool) -> object:
    if may_be_file and isinstance(value, str) and os.path.isfile(value):
        return Path(value).name
    try:
        return record.plain(value)
    except TypeError:
        return f"<{type(value).__name__}>"


def figure_format(name: str) -> str:
    return choose({key: key for key in drawing.FORMATS}, name, "--figures")


def refuse_existing_model(path: Path) -> None:
    if os.path.exists(path):
        raise InputError(
            f'"{path}" already holds a model. Pass --overwrite to replace it, or another --out.'
        )


def _draw(figure: Figure, extension: str, undrawn: set[str], file: BinaryIO) -> None:
    file.write(drawing.render(figure, extension, undrawn))
