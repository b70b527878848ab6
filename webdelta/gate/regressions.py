"""What is wrong with a new build that was right in the old one."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from webdelta.gate.build import Build, Landing, has_anchor
from webdelta.gate.contents import CSS, PageContents
from webdelta.progress import Progress
from webdelta.records import Regression
from webdelta.text import clipped

_UNSET = ("", "None", "null", "undefined")  # as templates print a value that is missing
_DOCUMENTS = ("application/pdf", "application/vnd.o", "application/msword", "application/epub")


class _Fault(NamedTuple):
    kind: str
    target: str
    fragment: str = ""


class RegressionFinder:
    """Compares two builds address by address, and link by link."""

    def __init__(self, old: Build, new: Build, hidden_base: str, progress: Progress) -> None:
        """URLs under `hidden_base` are told as paths."""
        self._old = old
        self._new = new
        self._hidden_base = hidden_base
        self._progress = progress
        self.unknown: dict[str, str] = {}
        self._old_faults = dict(self._faults_of(old))
        self._documents = set(self._linked_documents())
        self._formerly = {new.follow(one).address: one for one in old.addresses if old.page(one)}
        self._formerly |= {one: one for one in self._old_faults}
        # A new page has the faults of the template that it is made from, and a renamed style sheet those that it had.
        counts = Counter(fault for faults in self._old_faults.values() for fault in faults)
        sheets = (faults for one, faults in self._old_faults.items() if _is_sheet(old, one))
        self._widespread = {fault for fault, count in counts.items() if count > 1}.union(*sheets)
        self._on_itself = Counter(
            fault.fragment for one, faults in self._old_faults.items() for fault in faults if fault.target == one
        )

    def problems(self) -> Iterator[Regression]:
        for address in sorted({*self._old.addresses, *self._new.addresses, *self._documents}):
            yield from self._of_address(address)
        for address, faults in self._faults_of(self._new):
            former = self._formerly.get(address)
            for fault in sorted(faults):
                if not self._was_there(fault, address, former):
                    detail = self._shown(fault.target) + (f"#{fault.fragment}" if fault.fragment else "")
                    yield Regression(self._shown(address), fault.kind, detail)
            before, after = former and self._old.page(former), self._new.page(address)
            if former and before and after and before.is_html and after.is_html:
                found = self._of_page(former, before, address, after)
                yield from (Regression(self._shown(address), kind, detail) for kind, detail in found)

    def _was_there(self, fault: _Fault, address: str, former: str | None) -> bool:
        if former is None:
            return fault in self._widespread or (fault.target == address and self._on_itself[fault.fragment] > 1)
        earlier = fault._replace(target=self._formerly.get(fault.target, fault.target))
        return not {fault, earlier}.isdisjoint(self._old_faults.get(former, ()))

    def _of_address(self, address: str) -> Iterator[Regression]:
        after = self._new.follow(address)
        if not (why := self._why_dead(self._new, after)):
            return
        before = self._old.follow(address)
        worked = not before.answer.dead and not before.answer.unknown
        if after.redirected and (worked or not before.redirected):
            where = "" if after.address == address else f"{self._shown(after.address)}: "
            yield Regression(self._shown(address), "redirect", f"leads to {where}{why}")
        elif worked and not after.redirected:
            was = f"; it was a redirect to {self._shown(before.address)}" if before.redirected else ""
            yield Regression(self._shown(address), "gone", f"{why}{was or ', and no redirect'}")

    def _of_page(
        self, former: str, before: PageContents, address: str, after: PageContents
    ) -> Iterator[tuple[str, str]]:
        if after.noindex and not before.noindex:
            yield "noindex", "asks not to be indexed"
        for kind in ("title", "description", "h1"):
            if getattr(before, kind) not in _UNSET and getattr(after, kind) in _UNSET:
                yield kind, f'was "{clipped(getattr(before, kind), 80)}"'
        was, now = _canonical(self._old, former, before), _canonical(self._new, address, after)
        if self._new.follow(now).address not in (address, self._new.follow(was).address):
            yield "canonical", f"{self._shown(now)}, was {self._shown(was)}"

    def _faults_of(self, build: Build) -> Iterator[tuple[str, set[_Fault]]]:
        """For each page, and each style sheet that one loads."""
        waiting = list(
            dict.fromkeys(build.follow(address).address for address in (*build.addresses, *self._old.addresses))
        )
        met = set(waiting)
        for done, address in enumerate(waiting, 1):
            self._progress("Checking links", done, len(waiting))
            if not (page := build.page(address)):
                continue
            faults = set(self._link_faults(build, address, page))
            for target, _ in build.references(address, page, page.assets):
                landing = build.follow(target)
                found = landing.answer.contents
                # A server that answers every address with a page has no such file either.
                if self._why_dead(build, landing) or (found and found.is_html and not target.endswith((".html", "/"))):
                    faults.add(_Fault("asset", target))
                elif found and found.format == CSS and landing.address not in met:
                    met.add(landing.address)
                    waiting.append(landing.address)
            yield address, faults

    def _link_faults(self, build: Build, address: str, page: PageContents) -> Iterator[_Fault]:
        for target, fragment in build.references(address, page, page.links):
            landing = build.follow(target)
            found = landing.answer.contents
            if self._why_dead(build, landing):
                yield _Fault("broken", target)
            elif fragment and found and not has_anchor(found, landing.fragment or fragment):
                yield _Fault("anchor", target, fragment)

    def _linked_documents(self) -> Iterator[str]:
        for address, answer in self._old.answers.items():
            if address[0] == "/" and answer.contents and answer.contents.format.startswith(_DOCUMENTS):
                yield address

    def _why_dead(self, build: Build, landing: Landing) -> str:
        """Why an address leads nowhere, if it does.

        An archive holds only what was requested, so what it lacks counts only if the old build had it.
        """
        answer = landing.answer
        if build is self._new and answer.unknown:
            if answer.unknown.kind == "not_archived" and self._old.follow(landing.address).answer.contents:
                return answer.unknown.reason
            self.unknown[self._shown(landing.address)] = answer.unknown.reason
        return answer.dead

    def _shown(self, address: str) -> str:
        return address if self._new.base == self._hidden_base else self._new.url(address)


def _canonical(build: Build, address: str, page: PageContents) -> str:
    return (page.canonical and build.address(build.base_of(address, page), page.canonical)) or address


def _is_sheet(build: Build, address: str) -> bool:
    contents = build.page(address)
    return contents is not None and contents.format == CSS
