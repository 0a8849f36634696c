import numpy as np
import pytest

from noisetrack.data.speech import SpeechSet, Utterance, save_speech
from noisetrack.jobs.hypotheses import RunMetrics, read_hypotheses, write_hypotheses
from noisetrack.jobs.steps.combine_hypotheses import combine_hypotheses
from noisetrack.text.normalizers import TextNormalizer


@pytest.mark.parametrize(
    ("normalizer", "texts", "expected"),
    [
        (TextNormalizer("english"), ["Mr. Smith (laughs) paid"] * 3, "Mr. Smith (laughs) paid"),
        (TextNormalizer(unit="character"), ["你好世间", "你号世界", "尼好世界"], "你好世界"),
    ],
)
def test_vote_uses_the_tokens_that_are_scored(tmp_path, normalizer, texts, expected):
    speech = tmp_path / "speech.npz"
    save_speech(speech, [Utterance("u", "s", (), np.zeros(800, np.float32), expected)], 8000)
    members = [tmp_path / f"{index}.tsv" for index in range(3)]
    for path, text in zip(members, texts, strict=True):
        write_hypotheses(path, SpeechSet(speech), [text])
    RunMetrics(real_time_factor=1.0).write(tmp_path / "run.json")
    outputs = {"hypotheses": tmp_path / "vote.tsv", "metrics": tmp_path / "vote.json"}
    combine_hypotheses(
        speech=speech,
        member_hypotheses=members,
        member_metrics=[tmp_path / "run.json"],
        normalizer=normalizer,
        **outputs,
    )
    assert read_hypotheses(outputs["hypotheses"]) == [expected]
