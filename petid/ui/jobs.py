"""Work that outlasts a request. The page asks after it, so a dropped connection does no harm."""

import contextvars
import logging
import secrets
import threading
from collections.abc import Callable

from petid.errors import InputError, PetidError
from petid.progress import Progress
from petid.ui.replies import Reply, refusal, shown

_REMEMBERED = 64  # finished jobs
_MOST_RUNNING = 8
_QUICK_SECONDS = 0.3  # work that ends this soon is answered at once


class _Job:
    def __init__(self, work: Callable[[Progress], Reply]) -> None:
        self.progress = ("Working", 0, 0)
        self.outcome: Reply | None = None
        # The context says who is acting.
        self.thread = threading.Thread(
            target=self._run, args=[work], daemon=True, context=contextvars.copy_context()
        )

    def _note(self, task: str, done: int, total: int) -> None:
        self.progress = (task, done, total)

    def _run(self, work: Callable[[Progress], Reply]) -> None:
        try:
            self.outcome = work(self._note)
        except PetidError as error:
            self.outcome = refusal(error)
        except Exception:
            logging.getLogger(__name__).exception("a job failed")
            self.outcome = shown("problem", error="petid failed; its terminal shows why")


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}

    def start(self, work: Callable[[Progress], Reply]) -> Reply:
        finished = [name for name, job in self._jobs.copy().items() if job.outcome]
        if len(self._jobs) - len(finished) >= _MOST_RUNNING:
            raise InputError("petid is busy with other long tasks; try again in a minute")
        for name in finished[:-_REMEMBERED]:
            self._jobs.pop(name, None)
        name = secrets.token_hex(16)
        self._jobs[name] = job = _Job(work)
        job.thread.start()
        job.thread.join(_QUICK_SECONDS)
        return self.reply(name)

    def reply(self, name: str) -> Reply:
        if not (job := self._jobs.get(name)):
            raise InputError("petid was restarted before this had finished; start it again")
        if job.outcome:
            return job.outcome
        task, done, total = job.progress
        return Reply(shown("progress", task=task, done=done, total=total).html, wait=f"jobs/{name}")
