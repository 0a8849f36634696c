import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from simulated_results import write_run

from noisetrack.report.cost_figure import plot_accuracy_and_cost
from noisetrack.report.curve_figures import plot_curves
from noisetrack.report.figure_plan import plan_curve_figures
from noisetrack.report.fonts import find_missing_glyphs
from noisetrack.report.ranking_figure import plot_ranking
from noisetrack.report.style import save_figure
from noisetrack.scoring.results import Results


@pytest.fixture
def installed_font(tmp_path, monkeypatch):
    """Replace the system's fonts by one with the glyphs of 地下鉄, and a file that is no font."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 700))
    pen.lineTo((900, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(dict.fromkeys(map(ord, "地下鉄"), "triangle"))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Triangles"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "triangles.ttf")
    (tmp_path / "corrupt.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(path) for path in tmp_path.glob("*.ttf")])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))


def test_missing_glyphs_lists_only_uncovered_names(installed_font):
    assert find_missing_glyphs(["road", "шум", "地下鉄", "हिंदी", "地下鉄-東"]) == ["हिंदी", "地下鉄-東"]


@pytest.mark.filterwarnings("error:Glyph")
def test_figures_use_installed_fallback_font(installed_font, tmp_path):
    results = Results(write_run(tmp_path, {"cmn": 0, "地下": 3}, noises=["地下鉄", "hum"], utterance_count=20))
    save_figure(plot_ranking(results), tmp_path / "ranking.pdf")
    save_figure(plot_curves(results, plan_curve_figures(results.methods)[0]), tmp_path / "curves.png")
    save_figure(plot_accuracy_and_cost(results, {"cmn": 0.1, "地下": 0.2}), tmp_path / "cost.png")
    assert b"Triangles" in (tmp_path / "ranking.pdf").read_bytes()
