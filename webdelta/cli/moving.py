"""The commands that bring in watches, and their past."""

from webdelta.cli.arguments import IMPORT_SETTINGS
from webdelta.cli.printing import Printing
from webdelta.render.data.as_json import fields_of
from webdelta.render.text import plans


class Moving(Printing):
    def import_(self) -> None:
        options = self._options
        steps = self._tracker.import_file(options.file, options.dry_run, **self._given(*IMPORT_SETTINGS))
        self._print({"watches": steps}, plans.step_lines(steps, options.dry_run, "not carried over: "))

    def apply(self) -> None:
        options = self._options
        steps = self._tracker.apply(options.file, options.dry_run, options.prune)
        self._print({"watches": steps}, plans.step_lines(steps, options.dry_run))

    def backfill(self) -> None:
        options = self._options
        given = self._given("base_url", "since", "until", "every", "branch", "tags", "delay", "dry_run")
        done = self._tracker.backfill(options.name, options.source, **given)
        self._print(fields_of(done), plans.backfill_lines(options.name, done, options.dry_run))
