import numpy as np
import soundfile

from noisetrack.data.an4 import read_an4, read_an4_language


def test_dev_holds_out_whole_training_speakers(tmp_path):
    (tmp_path / "an4/etc").mkdir(parents=True)
    for part, speakers, line_format in (("train", "abcdefghi", "<s> GO {} </s> ({})"), ("test", "z", "GO {} ({})")):
        names = [f"{part}/{speaker}/{take}-{speaker}" for speaker in speakers for take in "XY"]
        for name in names:
            (tmp_path / "an4/wav" / name).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(tmp_path / f"an4/wav/{name}.wav", np.zeros(1600), 16000)
        (tmp_path / f"an4/etc/an4_{part}.fileids").write_text("\n".join(names))
        (tmp_path / f"an4/etc/an4_{part}.transcription").write_text(
            "\n".join(line_format.format(name[-3], name[-3:]) for name in names)
        )
    train, dev, test = (list(read_an4(tmp_path, part, 8000)) for part in ("train", "dev", "test"))
    assert ["".join(sorted({utterance.speaker for utterance in part})) for part in (train, dev, test)] == [
        "abcdfghi",
        "e",
        "z",
    ]
    assert [(utterance.id, utterance.words, len(utterance.samples)) for utterance in dev] == [
        ("X-e", ("go", "x"), 800),
        ("Y-e", ("go", "y"), 800),
    ]


def test_cross_validation_has_pronunciations_of_test_words_but_the_same_language_model(tmp_path):
    directory = tmp_path / "an4/etc"
    directory.mkdir(parents=True)
    for part, text in (("train", "GO NO"), ("test", "GO STOP")):
        (directory / f"an4_{part}.fileids").write_text(f"{part}/a/1")
        (directory / f"an4_{part}.transcription").write_text(f"{text} (1)")
    (directory / "an4.dic").write_text("GO G OW\nNO N OW\nSTOP S T AA P\n")
    (directory / "an4.lm").write_text("\\data\\\nngram 1=4\n\n\\1-grams:\n-1 </s>\n-99 <s>\n-1 GO\n-1 NO\n\n\\end\\\n")
    plain = read_an4_language(tmp_path)
    pooled = read_an4_language(tmp_path, cross_validated=True)
    assert list(plain.pronunciations) == ["go", "no"]
    assert list(pooled.pronunciations) == ["go", "no", "stop"]
    assert pooled.ngrams == plain.ngrams
