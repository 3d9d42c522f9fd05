"""The ticks of a logarithmic axis, as matplotlib lays them out."""

from itertools import pairwise

import pytest
from matplotlib.figure import Figure

from udsr_cli.report.style import PLOT_INCHES, logarithmic, plotting


@pytest.mark.parametrize("decades", [0.05, 0.4, 0.69, 0.8, 1.3, 2, 2.9, 5, 16])
@pytest.mark.parametrize("low", [2.3e-4, 0.28, 1.7e5])
def test_logarithmic_axes_have_labels_that_stand_apart(low, decades):
    ends = low, low * 10**decades
    with plotting():
        axes = (figure := Figure(PLOT_INCHES, layout="constrained")).subplots()
        for which in "xy":
            logarithmic(axes, which)
        axes.set(xlim=ends, ylim=ends)
        figure.draw_without_rendering()
    for axis in axes.xaxis, axes.yaxis:
        ticks = [*axis.get_major_ticks(), *axis.get_minor_ticks()]
        shown = {t.get_loc(): t.label1 for t in ticks if t.label1.get_text()}
        places = sorted(place for place in shown if ends[0] <= place <= ends[1])
        labels = [shown[place] for place in places]
        values = [float(label.get_text().replace("\N{MINUS SIGN}", "-")) for label in labels]
        assert len(places) >= 2 and values == pytest.approx(places)
        boxes = [label.get_window_extent().padded(2) for label in labels]
        assert not any(first.overlaps(second) for first, second in pairwise(boxes))
