"""The GPU path. These tests skip where there is no GPU with CuPy."""

import pytest
import spacy
from helpers import TEXTS, small_config
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu

from spacy_events.config import PRESETS
from spacy_events.training import run

pytestmark = pytest.mark.skipif(not (has_cupy_gpu and has_torch_cuda_gpu), reason="no GPU")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_pipeline_trained_on_a_gpu_agrees_with_itself_on_a_cpu(preset, pretrained, tmp_path):
    steps = {"training.max_steps": 80, "training.eval_frequency": 40}
    spacy.require_gpu()
    try:
        nlp = run(small_config(preset, pretrained, overrides=steps), tmp_path, gpu_id=0)
        on_gpu = [doc.cats for doc in nlp.pipe(TEXTS)]
    finally:
        spacy.require_cpu()
    for cats, doc in zip(on_gpu, spacy.load(nlp.path).pipe(TEXTS), strict=True):
        assert doc.cats == pytest.approx(cats, abs=0.02)
