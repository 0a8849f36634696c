"""Test audio that is written and decoded by PyAV alone, independently of noisetrack's reader."""

import av
import numpy as np


def encode_audio(path, samples, rate, codec, *, muxer=None, bit_rate=None, tags=None, options=None, video=False):
    """Write (samples, channels) audio. `video` adds three frames a second."""
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[samples.shape[1]]
    with av.open(path, "w", format=muxer, container_options=options or {}) as output:
        output.metadata.update(tags or {})
        pictures = output.add_stream("mpeg4", rate=3, width=32, height=32) if video else None
        stream = output.add_stream(codec, rate=rate, layout=layout)
        if bit_rate:
            stream.cctx.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(np.float32(samples).reshape(1, -1), format="flt", layout=layout)
        frame.sample_rate = rate
        frame.pts = 0
        output.mux(stream.encode(frame) + stream.encode(None))
        if pictures:
            for _ in range(3 * len(samples) // rate):
                output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            output.mux(pictures.encode(None))


def decode_audio(path):
    """Return float32 (samples, channels) from one sequential pass."""
    with av.open(str(path)) as container:
        converter = av.AudioResampler(format="fltp")
        frames = [converted for frame in container.decode(audio=0) for converted in converter.resample(frame)]
    return np.concatenate([frame.to_ndarray() for frame in frames], axis=1).T
