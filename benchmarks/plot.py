"""Draw the curves of growth.py. It runs in the peers' environment, which has matplotlib."""

import json
import sys

from matplotlib import pyplot

curves = json.loads(sys.argv[1])
pyplot.rcParams["svg.fonttype"] = "none"
figure, plots = pyplot.subplots(1, len(curves), figsize=(10, 2.8), sharey=True, layout="constrained")
for plot, (factor, rows) in zip(plots, curves.items(), strict=True):
    steps, matching, delta = zip(*rows, strict=True)
    plot.loglog(steps, matching, "o-", label="matching")
    plot.loglog(steps, delta, "s--", label="delta")
    plot.minorticks_off()
    plot.set_xticks(steps, [f"{step:,}" for step in steps])
    plot.set_yticks([0.03, 0.1, 0.3, 1, 3], ["0.03", "0.1", "0.3", "1", "3"])
    plot.set_xlabel(factor)
    plot.grid(alpha=0.3)
plots[0].set_ylabel("seconds")
plots[0].legend()
figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})
