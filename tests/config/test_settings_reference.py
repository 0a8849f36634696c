import runpy
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]


def test_reference_explains_every_current_setting():
    update_page = runpy.run_path(REPOSITORY / "tools/write_settings_table.py")["update_page"]
    page = (REPOSITORY / "config/README.md").read_text("utf-8")
    assert "| `particles` | The number of particles. |" in page
    assert update_page(page) == page, "Run python tools/write_settings_table.py."
