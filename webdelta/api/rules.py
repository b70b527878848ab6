"""The part of the API that finds rules, and tries them before they are saved."""

from graphstore.records import Change, Edit, LinkChange
from webdelta.api.questions import Questions
from webdelta.changes.ignore_rules import Rule
from webdelta.diff import rule_preview
from webdelta.diff.conditions import Texts
from webdelta.diff.picker import Picker
from webdelta.diff.references import Reference
from webdelta.diff.rule_preview import Trial


class Rules(Questions):
    def picker(self, name: str, url: str, at: Reference = None) -> Picker:
        """A stored page, with a selector for each of its parts."""
        return Picker(self._db, name, self._policy(name), url, self._snapshot(name, at))

    def silencers(self, change: Change, part: Edit | LinkChange | None = None) -> list[Rule]:
        """Rules that hide one edit or link change of a stored change, narrowest first."""
        return rule_preview.silencers(self._db, self._policy(change.watch), change, part)

    def trial(
        self, name: str, *, select: Texts = None, ignore: Texts = None, ignore_text: Texts = None, exclude: Texts = None
    ) -> Trial:
        """Which of the latest changes these rules would have hidden. Nothing is saved."""
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text, "exclude": exclude}
        return rule_preview.trial(self._db, self.watch(name).name, self._policy(name), rules)
