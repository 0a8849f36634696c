"""Render a template as a self-contained page, which makes no network request."""

import base64
import io
import struct
from typing import Any
from urllib.parse import quote

import jinja2
from ruamel.yaml import YAML

from noisetrack._common.formatting import format_count, format_list
from noisetrack._common.rounding import format_number
from noisetrack.report import TEMPLATE_DIRECTORY

_CSS_PIXELS_PER_IMAGE_PIXEL = 0.7
"""The scale at which a figure's text is as large as the page's notes."""


def render_template(name: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "encode_data_url": _encode_data_url,
        "compute_css_size": _compute_css_size,
        "format_count": format_count,
        "format_list": format_list,
        "format_number": format_number,
        "dump_yaml": dump_yaml,
    }
    return environment.get_template(name).render(**context)


def dump_yaml(value: Any) -> str:
    """Return YAML 1.2, as a study's file is read, with the keys in their given order."""
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 100
    stream = io.StringIO()
    yaml.dump(value, stream)
    return stream.getvalue()


def _encode_data_url(content: bytes | str, media_type: str) -> str:
    if isinstance(content, str):
        return f"data:{media_type};charset=utf-8,{quote(content, safe=',')}"
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _compute_css_size(png: bytes) -> tuple[int, int]:
    """Return the image's width and height in CSS pixels, from its PNG header."""
    width, height = struct.unpack(">II", png[16:24])
    return round(width * _CSS_PIXELS_PER_IMAGE_PIXEL), round(height * _CSS_PIXELS_PER_IMAGE_PIXEL)
