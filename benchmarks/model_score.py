"""Score the model that WEBDELTA_MODEL_URL and WEBDELTA_MODEL name, on 40 real changes with a sentence each.

The sentences and their labels, in `sentences.csv`, are model-labelled. The pages are Open Terms Archive's.
"""

import csv
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from real_changes import real_changes

from cypher.settings import Settings
from webdelta.model import chat, setting
from webdelta.model.review import Reviewer
from webdelta.watch.secrets import Secrets
from webdelta.worker.model_session import PATIENCE

with TemporaryDirectory() as empty:
    model = setting.named(Secrets(Path(empty))) or sys.exit("Set WEBDELTA_MODEL_URL and WEBDELTA_MODEL.")
with Path(__file__).with_name("sentences.csv").open(encoding="utf-8") as file:
    cases = list(csv.DictReader(file))
changes = {key: one for name in {case["collection"] for case in cases} for key, one in real_changes(name)}


def review(change, **settings):
    reviewer = Reviewer(lambda question: chat.ask(model, question, PATIENCE), model.name, Settings(**settings))
    return reviewer.review([change], []).changes.get(change.id)


verdicts, summaries, began = Counter(), 0, time.monotonic()
for case in cases:
    change = changes[case["url"], case["date"]]
    verdict, summed = review(change, tell_me=case["sentence"]), review(change, summarize=True)
    verdicts[case["wanted"], verdict.wanted] += 1
    summaries += bool(summed)
    print(
        f"{case['wanted']:4}{verdict.wanted!s:6}{verdict.reason[:70]:72}{summed.summary[:100] if summed else ''}",
        flush=True,
    )
for label, words in (("yes", "wanted"), ("no", "unwanted")):
    told, down, unjudged = (verdicts[label, said] for said in (True, False, None))
    print(
        f"of {told + down + unjudged} {words} changes: {told} told, {down} turned down, {unjudged} told with no verdict"
    )
print(f"{summaries} of {len(cases)} summaries were kept; {(time.monotonic() - began) / len(cases):.1f} s for a change")
