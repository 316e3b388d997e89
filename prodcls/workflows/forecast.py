"""Says early how long `train` will take."""

import logging
import time

from prodcls.members.base import MemberSpec
from prodcls.members.kinds import kind_of
from prodcls.progress import format_duration
from prodcls.runs.layout import Job
from prodcls.runs.run import Run

_log = logging.getLogger(__name__)
_SHORTEST_SAID = 30  # Seconds.


class Forecast:
    """Speaks once: at the start or, if a member is fine-tuned, when its first steps are timed.

    Fine-tuning takes most of the time, and differs most between machines. For the other members
    a rule of thumb serves.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._started = time.monotonic()
        self._is_said = False
        rounds = run.settings.rounds
        self._jobs = [job for round in range(1, rounds + 1) for job in run.jobs(round)]
        self._jobs += [Job(member, None, rounds) for member in run.settings.members]
        if not any(kind_of(job.member).fine_tunes for job in self._to_do()):
            self._say(self._seconds_without_fine_tuning())

    def take_pace(self, left: float, fold: float, last: float) -> None:
        """Takes the seconds left of the job under way, of a whole fold, and of a last job."""
        _, *later = (job for job in self._to_do() if kind_of(job.member).fine_tunes)
        fine_tuning = left + sum(last if job.fold is None else fold for job in later)
        self._say(fine_tuning + self._seconds_without_fine_tuning())

    def _to_do(self) -> list[Job]:
        return [job for job in self._jobs if not self._run.folder.job(job).is_finished]

    def _seconds_without_fine_tuning(self) -> float:
        run = self._run
        names = [job.member for job in self._to_do()]
        specs = (MemberSpec(n, run.taxonomy, run.pinned_settings, run.tree) for n in set(names))
        return sum(
            kind_of(spec.name).estimate_seconds(spec, run.labelled, names.count(spec.name))
            for spec in specs
        )

    def _say(self, seconds_left: float) -> None:
        total = time.monotonic() - self._started + seconds_left
        if not self._is_said and total >= _SHORTEST_SAID:
            _log.info("Training should take about %s in all.", format_duration(total))
        self._is_said = True
