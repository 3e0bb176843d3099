"""What is asked of a tool, and what it hands back."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    tool: str
    workload: str
    seed: int
    rows: int
    order: str  # "size" or "distance"
    time_limit: float  # seconds a row
    policy: str = "frozen"
    setting: str = ""  # one of the tool's own, where it has several
    times_each_row: bool = True  # a tool that takes batches does so in a second pass


@dataclass(frozen=True)
class Answer:
    record: list[float] | None  # in the order of the data's columns
    is_proved: bool = False  # the record is the best or, with none, there is none


@dataclass
class Run:
    job: Job
    total_seconds: float  # of CPU, for the set-up and all rows
    row_seconds: list[float]
    peak_megabytes: float
    share_of_core: float = 1.0  # time limits go by the clock, so a low share spoils a run
    answers: list[Answer] = field(default_factory=list)
