"""The speed of decoding and training, compared with pocketsphinx and stock hmmlearn."""

import copy

import numpy as np
import soxr
from fixture import FRONT, compute_cmn_features, measure_microseconds, time_per_frame
from pocketsphinx import Decoder

from noisetrack.data.fsdd import DIGITS


def compare_with_pocketsphinx(fixture):
    """Return a row of the table. Resampling to the 16 kHz of pocketsphinx's model is not timed."""
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    decoder.add_jsgf_string("digits", f"#JSGF V1.0; grammar digits; public <digits> = ({' | '.join(DIGITS)})+;")
    decoder.activate_search("digits")
    clips = [(32767 * soxr.resample(samples, 8000, 16000)).astype(np.int16).tobytes() for samples in fixture.clean]

    def decode_with_pocketsphinx():
        for clip in clips:
            decoder.start_utt()
            decoder.process_raw(clip, full_utt=True)
            decoder.end_utt()

    def decode_waveform(samples):
        return fixture.recognizer.decode(compute_cmn_features(FRONT.log_mel(samples)))

    frame_count = sum(map(len, fixture.clean)) / FRONT.hop
    noisetrack_time = time_per_frame(decode_waveform, fixture.clean)
    pocketsphinx_time = measure_microseconds(decode_with_pocketsphinx, frame_count, 2)
    return "Features and decoding", noisetrack_time, "`pocketsphinx`, digit grammar", pocketsphinx_time


def compare_with_peers(fixture):
    """Yield (task, noisetrack's time, other implementation, its time), in microseconds per frame."""
    yield compare_with_pocketsphinx(fixture)

    model = fixture.recognizer
    utterances = [compute_cmn_features(FRONT.log_mel(samples)) for samples in fixture.clean]
    stock = model.to_stock()
    yield (
        "Decoding",
        time_per_frame(model.decode, utterances),
        "stock hmmlearn",
        time_per_frame(stock.decode, utterances[:20], 2),
    )

    features = np.vstack(utterances)
    lengths = [len(utterance) for utterance in utterances]
    stock_lengths = lengths[:10]

    def run_training_pass():
        model_copy = copy.copy(model)
        model_copy.n_iter = 1
        model_copy.fit(features, lengths, transcripts=fixture.transcripts)

    def run_stock_training_pass():
        """Run only the E-step and the M-step, because the stock `fit` first runs k-means."""
        stock_copy = model.to_stock()
        stock_copy._init_covar_priors()
        stock_copy._fix_priors_shape()
        with np.errstate(all="ignore"):
            statistics, _ = stock_copy._do_estep(features[: sum(stock_lengths)], stock_lengths)
            stock_copy._do_mstep(statistics)

    stock_time = measure_microseconds(run_stock_training_pass, sum(stock_lengths), 2)
    yield "One training pass", measure_microseconds(run_training_pass, len(features)), "stock hmmlearn", stock_time
