"""Where a study keeps things."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import yaml

from taskselect.commands.shared.options import Invocation, option_root
from taskselect.commands.study.options import AnalysisOptions, StudyOptions
from taskselect.files import write_text

_JOBS = "jobs"
_ANALYSIS = {field.name for field in fields(AnalysisOptions)}


@dataclass(frozen=True)
class Folders:
    out: Path
    results: Path  # `out`, or in a multirun this job's own folder
    log: Path  # shared by the jobs that differ in their analysis alone
    common_log: Path  # that of the same runs with no sweep over `seed`

    @classmethod
    def of(cls, options: StudyOptions) -> "Folders":
        out = Path(options.out or Path("outputs", _default_name(options))).expanduser()
        swept = {key: value for key, value in options.invocation.swept.items() if key != "out"}
        of_runs = {key: swept[key] for key in swept if option_root(key) not in _ANALYSIS}
        # Without `out`, each study has a folder of its own already.
        ignored = {"seed"} if options.out else {"seed", "study", "name"}
        common = {key: of_runs[key] for key in of_runs if key not in ignored}
        return cls(
            out,
            _folder_of(out, replace(options.invocation, swept=swept)),
            _folder_of(out, replace(options.invocation, swept=of_runs)) / "log",
            _folder_of(out, replace(options.invocation, swept=common)) / "log",
        )

    @property
    def title(self) -> str:
        """The study's name and, in a multirun, the job's."""
        study = self.out.resolve().name
        return study if self.results == self.out else f"{study}, {self.results.name}"

    @property
    def surrogates(self) -> Path:
        return self.results / "surrogates"

    @property
    def sweep(self) -> Path:
        return self.results / "sweep"

    @property
    def report(self) -> Path:
        return self.results / "report"

    @property
    def jobs(self) -> Path:
        return self.out / _JOBS

    @property
    def cache(self) -> Path:
        return self.out / "cache"

    @property
    def store(self) -> Path:
        return self.out / "store.sqlite"


def _default_name(options: StudyOptions) -> str:
    if options.log is None:
        return options.name
    log = Path(options.log).expanduser().resolve()
    return log.parent.name if log.name == "log" else log.name


def _folder_of(out: Path, job: Invocation) -> Path:
    return out / _JOBS / job.name if job.swept else out


_FILE = "config.yaml"


def save_config(options: StudyOptions, folder: Path, **resolved: Any) -> None:
    """Every option, with `resolved` in place of those that only name their configs."""
    config = asdict(options) | resolved
    del config["invocation"]
    _write(config, folder)


def save_analysis_config(options: StudyOptions, folder: Path, **resolved: Any) -> None:
    """Only what decides an analysis: the other options need not be those of the log's runs."""
    names = ["log", "seed", *(field.name for field in fields(AnalysisOptions))]
    everything = asdict(options)
    _write({name: everything[name] for name in names} | resolved, folder)


def _write(config: dict[str, Any], folder: Path) -> None:
    write_text(folder / _FILE, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
