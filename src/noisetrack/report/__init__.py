"""Tables, figures and the HTML report."""

from pathlib import Path

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
