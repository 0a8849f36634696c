"""report.html in Chromium, with ties, seeds, an upper bound, long names and no GMM-HMM."""

import csv
import io
import re
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imsave
from simulated_reports import create_enhancer_tables, create_results, render_page

from noisetrack.report.study_tables import StudyTables

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

LONG_NAME = "a_very_long_name" * 5
NOISES = ["babble", "n" * 80, *(f"noise-{index}" for index in range(6))]
A4_TEXT_WIDTH = 718
"""In CSS pixels, within margins of 10 mm."""


def simulate_errors(noise, snr, *, mean, babble_mean):
    return np.random.default_rng(0).poisson(babble_mean if noise == "babble" else mean, 20)


def render_wide_page():
    means = {"first": (1, 4), "twin": (1, 4), LONG_NAME: (3, 1), "cmn": (5, 2), "matched": (0.1, 3)}
    errors = {method: partial(simulate_errors, mean=mean, babble_mean=other) for method, (mean, other) in means.items()}
    statistics = {"seeds": "3", "mean": "19.55", "sd": "0.4", "lowest": "19", "highest": "20"}
    seeds = pd.DataFrame({"method": list(means), "noise": "all", **statistics})
    png = io.BytesIO()
    imsave(png, np.eye(100, 1500))
    tables = StudyTables(create_results(errors, noises=NOISES), {"first": 0.01}, seeds=seeds)
    return render_page(tables, figures={"ranking": png.getvalue()}, upper_bounds=["matched"])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    enhancer_tables = replace(create_enhancer_tables(rooms=["hall"]), costs={"asr": 0.5})
    for name, markup in {"wide": render_wide_page(), "enhancers": render_page(enhancer_tables)}.items():
        (directory / f"{name}.html").write_text(markup, encoding="utf-8")
    return directory


@pytest.fixture(scope="module")
def browser_page():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM).new_page()


@pytest.fixture
def open_page(browser_page, pages):
    def open_at_width(name, width, *, media="screen"):
        browser_page.set_viewport_size({"width": width, "height": 800})
        browser_page.emulate_media(media=media)
        browser_page.goto((pages / f"{name}.html").as_uri())
        return browser_page

    yield open_at_width
    assert not browser_page.page_errors()


def download_text(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_text(encoding="utf-8")


@pytest.mark.parametrize(("table_id", "heading"), [("means", "babble"), ("by-snr-babble", "10 dB")])
def test_saved_table_has_rows_order_and_columns_of_page(open_page, table_id, heading):
    page = open_page("wide", 1280)
    table = page.locator(f"#{table_id}")
    table.evaluate("element => element.open = true")
    table.get_by_role("button", name=heading).click()
    shown_rows = table.locator("tr").evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")
    assert [row[0] for row in shown_rows[1:]] == [LONG_NAME, "cmn", "matched (upper bound)", "first", "twin"]
    expected_rows = [[word for word in " ".join(row).split() if word != "to"] for row in shown_rows[1:]]

    header, *csv_rows = csv.reader(download_text(page, table.get_by_role("link", name="CSV")).splitlines())
    assert [name for name in header if not name.endswith((" low", " high"))] == shown_rows[0]
    assert [" ".join(row).split() for row in csv_rows] == expected_rows
    latex = download_text(page, table.get_by_role("link", name="LaTeX"))
    latex_rows = latex.partition("\\midrule\n")[2].partition("\\bottomrule")[0].splitlines()
    assert [re.sub(r"[\\$\[\],&]", "", row).split() for row in latex_rows] == expected_rows


@pytest.mark.parametrize("name", ["wide", "enhancers"])
def test_focused_heading_is_visible_on_narrow_screen(open_page, name):
    page = open_page(name, 390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    headings = page.locator("#means thead th")
    step_count = headings.count() - 1
    headings.first.locator("button").focus()
    for key in ["Tab"] * step_count + ["Shift+Tab"] * (step_count - 1):
        page.keyboard.press(key)
        name_edge, left, right = page.evaluate(
            """() => {
              const box = document.activeElement.getBoundingClientRect();
              return [document.querySelector("#means th").getBoundingClientRect().right, box.left, box.right];
            }"""
        )
        assert name_edge <= left < right <= 390


@pytest.mark.parametrize("name", ["wide", "enhancers"])
def test_print_shows_every_table_within_paper(open_page, name):
    page = open_page(name, A4_TEXT_WIDTH, media="print")
    tables = page.locator("table")
    assert all(tables.evaluate_all("tables => tables.map(table => table.checkVisibility())"))
    assert (
        max(tables.evaluate_all("tables => tables.map(table => table.getBoundingClientRect().right)"))
        <= A4_TEXT_WIDTH + 1
    )


def test_keyboard_enlarges_figure(open_page):
    page = open_page("wide", 390)
    image = page.locator("#figure-ranking img")
    page.locator("#figure-ranking button").focus()
    page.keyboard.press("Enter")
    assert image.bounding_box()["width"] == 1500
    page.keyboard.press("Space")
    assert image.bounding_box()["width"] < 390
