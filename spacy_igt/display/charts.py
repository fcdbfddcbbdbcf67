"""The evaluation report's two charts, as SVG that is coloured by the page's style sheet."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..evaluation.breakdown import CalibrationBin, Threshold

_WIDTH, _HEIGHT = 420, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 400, 16, 252
_MAX_TICKS = 6


class _Plot(NamedTuple):
    """The axes of a chart, in percent: x from 0 to 100, and y from `y_min` to 100."""

    y_min: int = 0
    y_tick_step: int = 20

    def scale_x(self, fraction: float) -> float:
        return round(_LEFT + fraction * (_RIGHT - _LEFT), 1)

    def scale_y(self, fraction: float) -> float:
        return round(_TOP + (100 - 100 * fraction) / (100 - self.y_min) * (_BOTTOM - _TOP), 1)

    def render_line(self, css_class: str, points: Sequence[tuple[float, float]]) -> str:
        coordinates = " ".join(f"{self.scale_x(x)},{self.scale_y(y)}" for x, y in points)
        return f'<polyline class="{css_class}" points="{coordinates}"/>'

    def render_dot(self, x: float, y: float, radius: float, title: str) -> str:
        geometry = f'cx="{self.scale_x(x)}" cy="{self.scale_y(y)}" r="{radius:.1f}"'
        return f"<circle {geometry}><title>{title}</title></circle>"

    def render_svg(self, x_label: str, y_label: str, elements: Sequence[str]) -> str:
        axis_elements = [
            _render_text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, x_label),
            f'<g transform="rotate(-90)">{_render_text(-(_TOP + _BOTTOM) / 2, 14, y_label)}</g>',
            *(
                _render_text(self.scale_x(tick / 100), _BOTTOM + 20, str(tick))
                for tick in range(0, 101, 20)
            ),
        ]
        for tick in range(self.y_min, 101, self.y_tick_step):
            axis_elements.append(self.render_line("grid", [(0, tick / 100), (1, tick / 100)]))
            axis_elements.append(
                _render_text(_LEFT - 8, self.scale_y(tick / 100) + 4, str(tick), "end")
            )
        return (
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
            f'aria-label="{y_label} against {x_label}">'
            f"{''.join([*axis_elements, *elements])}</svg>"
        )


def render_coverage_chart(curve: Sequence[Threshold], thresholds: Sequence[Threshold]) -> str:
    """Return SVG of accuracy against coverage: a line for `curve`, and a dot per threshold."""
    max_error_percent = max(100 - 100 * min(point.accuracy for point in (*curve, *thresholds)), 1)
    step = next(step for step in (1, 2, 5, 10, 20) if max_error_percent <= step * _MAX_TICKS)
    plot = _Plot(100 - step * math.ceil(max_error_percent / step), step)
    elements = [plot.render_line("curve", [(point.coverage, point.accuracy) for point in curve])]
    for min_confidence, coverage, accuracy in thresholds:
        title = f"Confidence {min_confidence:g} or more: {coverage:.1%} kept, {accuracy:.1%} right"
        elements.append(plot.render_dot(coverage, accuracy, 4, title))
    return plot.render_svg("Glosses kept, most confident first (%)", "Accuracy (%)", elements)


def render_calibration_chart(bins: Sequence[CalibrationBin]) -> str:
    """Return SVG of accuracy against confidence, with a dot for each of `bins`."""
    plot, max_bin_size = _Plot(), max(bin_.size for bin_ in bins)
    elements = [
        plot.render_line("ideal", [(0, 0), (1, 1)]),
        plot.render_line("curve", [(bin_.confidence, bin_.accuracy) for bin_ in bins]),
    ]
    for _, size, confidence, accuracy in bins:
        title = f"{size:,} with a mean confidence of {confidence:.1%}: {accuracy:.1%} right"
        elements.append(
            plot.render_dot(confidence, accuracy, 3 + 9 * math.sqrt(size / max_bin_size), title)
        )
    return plot.render_svg("Confidence (%)", "Accuracy (%)", elements)


def _render_text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'
