"""The format of a workspace's records, and their way to and from uploads and jobs.

Records of every released version must keep opening, so a new field needs a default.
"""

import json
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from bedside.web.store import Choices, Job, Upload
from bedside.web.work import Product

INTERRUPTED = "The app stopped before this study finished. Its choices are below: run it again."


def _inside_its_folder(name: str) -> str:
    path = PureWindowsPath(name)
    if name.startswith(("/", "\\")) or ".." in path.parts or Path(name).drive:
        raise ValueError("a file lies outside its folder")
    return name


Name = Annotated[str, pydantic.Field(min_length=1), pydantic.AfterValidator(_inside_its_folder)]


class Record(pydantic.BaseModel, arbitrary_types_allowed=True):
    title: str
    made: pydantic.AwareDatetime
    owner: str
    digests: dict[Name, str]
    """The SHA-256 of each file in the entry's folder."""

    def common(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "made": self.made,
            "visitor": self.owner,
            "digests": self.digests,
        }


class FileRecord(Record):
    name: Name
    size: int
    reading: Choices
    choices: dict[str, Choices]
    sent_for: str | None

    def upload(self, id: str, root: Path) -> Upload:
        own = self.model_dump(include={"name", "size", "reading", "choices", "sent_for"})
        return Upload(id=id, root=root, **self.common(), **own)


class StudyRecord(Record):
    file: Annotated[str, pydantic.Field(pattern=r"^[\w-]+$")]
    command: str
    choices: Choices
    command_line: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    message: str
    result: Product | None

    @pydantic.field_validator("result", mode="before")
    @classmethod
    def _with_arrays(cls, result: Any) -> Any:
        if result and result.get("decisions"):
            for curve in result["decisions"]["curves"].values():
                curve |= {name: np.array(line, float) for name, line in curve.items()}
        return result

    @pydantic.model_validator(mode="after")
    def _lists_its_files(self) -> "StudyRecord":
        if (self.result.files.keys() if self.result else set()) != self.digests.keys():
            raise ValueError("the lists of files differ")
        return self

    def job(self, id: str, root: Path, upload: Upload) -> Job:
        own = self.model_dump(include={"command", "choices", "command_line", "state", "message"})
        job = Job(id=id, root=root, upload=upload, product=self.result, **self.common(), **own)
        job.size = sum(job.files.values())
        if job.active:
            job.state, job.message = "failed", INTERRUPTED
        return job


def record_of(item: Upload | Job) -> str:
    record: dict[str, Any] = {
        "title": item.title,
        "made": item.made.isoformat(),
        "owner": item.visitor,
        "digests": item.digests,
        "choices": item.choices,
    }
    if isinstance(item, Upload):
        record |= {
            "name": item.name,
            "size": item.size,
            "reading": item.reading,
            "sent_for": item.sent_for,
        }
    else:
        record |= {
            "file": item.upload.id,
            "command": item.command,
            "command_line": item.command_line,
            "state": item.state,
            "message": item.message,
            "result": asdict(item.product) if item.product else None,
        }
    return json.dumps(record, default=lambda array: array.tolist()) + "\n"
