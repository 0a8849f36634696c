import pytest

from noisetrack.config.markers import expand_markers
from noisetrack.report.privacy import Redactor


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "asr.py:transcribe", "api_key": "acme123"},
        {"headers": {"Authorization": "acme123"}},
        {"command": ["asr", "--token=acme123", "{list}"]},
        {"pretrained": ["models/acme/whisper"]},
        {"transcripts": "acme/decoded"},
    ],
)
def test_credentials_and_directories_are_omitted(settings):
    assert "acme" not in str(Redactor().redact_settings(settings))


@pytest.mark.parametrize("private_value", ["acme.npz", "/home/acme/x", "voices/acme", "call acme", ["acme.wav"]])
def test_swept_value_is_named_by_its_position_if_it_may_be_private(private_value):
    variants = expand_markers({"profile": {"sweep": [0.1, "exact", "f.py:track", private_value]}}, "sweep", "")
    assert [variant.label for variant in variants] == ["0.1", "exact", "f.py_track", "value_4"]
    assert (variants[3].summary, variants[3].spec) == ("profile=value 4", {"profile": private_value})


def test_custom_setting_named_source_need_not_be_text():
    assert Redactor().redact_settings({"source": 0}) == {"source": 0}
