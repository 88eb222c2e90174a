"""The GPU path. These tests skip where there is no GPU with CuPy."""

import pytest
import spacy
from helpers import TEXTS, findings, python, small_config
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu

from spacy_events.config import PRESETS

pytestmark = pytest.mark.skipif(not (has_cupy_gpu and has_torch_cuda_gpu), reason="no GPU")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_pipeline_trained_on_a_gpu_agrees_with_itself_on_a_cpu(preset, pretrained, tmp_path):
    steps = {"training.max_steps": 80, "training.eval_frequency": 40}
    small_config(preset, pretrained, overrides=steps).to_disk(tmp_path / "config.cfg")
    done = python("-m", "spacy", "train", "config.cfg", "-o", ".", "--gpu-id", 0, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    on_cpu = list(spacy.load(tmp_path / "model-best").pipe(TEXTS))
    spacy.require_gpu()
    try:
        on_gpu = list(spacy.load(tmp_path / "model-best").pipe(TEXTS))
    finally:
        spacy.require_cpu()
    for one, other in zip(on_cpu, on_gpu, strict=True):
        assert one.cats == pytest.approx(other.cats, abs=0.02)
        # A link whose score is at the cut-off may fall on either side of it.
        clear = [
            (link.cause.start_char, link.effect.start_char)
            for link in one._.causal_links
            if link.score > 0.52
        ]
        assert set(clear) <= set(findings(other)[0][2])
