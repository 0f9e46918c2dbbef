"""The commands by name. Each is imported only when it is used."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from taskselect.errors import unknown_name

STUDY_COMMANDS = {
    "fetch": "build a study's tasks from their data sets",
    "run": "do a study's missing runs and write its log",
    "surrogates": "train each task's model of quality from its trials",
    "sweep": "evaluate every filter on many partitions of a log",
    "report": "draw the figures and write the page",
    "status": "runs done, failed and missing, and the time left",
}
LOG_COMMANDS = {
    "import": "turn other tools' results into a log",
    "describe": "write the part of a log that may leave production",
    "select": "choose the tasks to run for a change",
    "verdict": "ship, hold or inconclusive",
    "next": "the runs that a decision needs next, or its verdict",
    "gate": "do those runs, by your program or a study, and give the verdict",
    "outcomes": "past verdicts, beside what then happened in production",
    "backtest": "how well each filter would have judged past changes",
    "claims": "the paper's claims on several logs, and pooled over them",
}
COMMANDS = STUDY_COMMANDS | LOG_COMMANDS
_STUDY_GROUPS = ("study", "tasks", "optimizer", "space", "executor", "partition")


@dataclass(frozen=True)
class Command:
    """A command.

    Attributes:
        name: Its name, or None for every stage of a study.
    """

    name: str | None

    def __post_init__(self) -> None:
        if self.name is not None and self.name not in COMMANDS:
            raise unknown_name("command", self.name, COMMANDS)

    @property
    def module(self) -> ModuleType:
        """The module, which has the dataclass `Options` and `main(options) -> status`."""
        module = {None: "all_stages", "import": "import_"}.get(self.name, self.name)
        return import_module(f"taskselect.commands.{module}")

    @property
    def of_study(self) -> bool:
        """Whether its options are composed from `conf/config.yaml` and a study's file."""
        return self.name == "gate" or self.name not in LOG_COMMANDS

    @property
    def groups(self) -> tuple[str, ...]:
        """The options whose values name a YAML file."""
        return _STUDY_GROUPS if self.of_study else ()
