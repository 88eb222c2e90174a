"""What our three trainable components have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from .adapter import Head, encode, is_ours, listeners_of, shim_of, training_passes
from .corpus.examples import gold_record
from .corpus.records import Record
from .cutoffs import Fit
from .errors import InputError
from .optimizer import flushing_denormals
from .progress import Progress
from .tokens import Words
from .weights import loading

Scorer = Callable[..., dict[str, Any]]

_WORDS_PER_GPU_BATCH = 100_000


class EventPipe(TrainablePipe):
    """A component whose scores are shifted by cut-offs fitted on dev, so that 0.5 is the place.

    Settings are attributes, so that `spacy.load(config=...)` overrides them. `cfg` holds only what
    was learned.
    """

    metric: ClassVar[str]
    """The start of this component's score keys."""
    lacking: ClassVar[str]
    """What the training data must annotate."""
    words_per_batch: ClassVar[int] = 4_000

    def __init__(
        self,
        vocab: Vocab,
        model: Head,
        name: str,
        *,
        threshold: float,
        adversarial: float,
        scorer: Scorer | None,
    ) -> None:
        if not 0 < threshold <= 1:
            raise InputError(f"The threshold of '{name}' must be over 0 and at most 1: {threshold}")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {"labels": [], "cutoffs": [0.0, 0.0]}
        self.threshold = threshold
        self.adversarial = adversarial
        self.scorer = scorer
        self.progress: Progress | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(filter(None, self.cfg["labels"]))

    @property
    def network(self) -> Any:
        """The torch module that sits on the encoder."""
        return shim_of(self.model).module

    def learns_from(self, record: Record) -> bool:
        """Whether a record annotates what this component predicts."""
        raise NotImplementedError

    def training_batch(self, words: Words, examples: Sequence[Example]) -> tuple[Any, Any]:
        """The network's input, or None if there is nothing to learn, and the loss's targets."""
        raise NotImplementedError

    def loss(self, outputs: Any, targets: Any) -> torch.Tensor:
        raise NotImplementedError

    def fit(self, examples: Sequence[Example]) -> Fit | None:
        """The cut-offs that would do best on some examples that the pipeline has annotated."""
        raise NotImplementedError

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in self.batches(stream, batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def batches(self, stream: Iterable[Any], batch_size: int = 1000) -> Iterator[list[Any]]:
        """Docs or examples in batches of bounded length, which keep to the processor's cache."""
        most = _WORDS_PER_GPU_BATCH if self.model.ops.device_type == "gpu" else self.words_per_batch
        batch, length = [], 0
        for item in stream:
            batch.append(item)
            length += len(item)
            if length >= most or len(batch) >= batch_size:
                yield batch
                batch, length = [], 0
        if batch:
            yield batch

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        self.progress = self.progress or Progress()
        if self.progress.finished:
            self.progress.roll_back(self.model)
            return losses
        # A listener must take its whole batch and answer it, or its encoder learns from no one.
        listens = bool(listeners_of(self.model))
        if not listens:
            examples = [eg for eg in examples if self.learns_from(gold_record(eg))]
        words = Words([eg.predicted for eg in examples]) if examples else None
        if not words:
            return losses
        batch, targets = self.training_batch(words, examples)
        if batch is None and not listens:
            return losses
        set_dropout_rate(self.model, drop)
        with flushing_denormals():
            for _ in training_passes(self.model, self.adversarial):
                outputs, backprop = self.model.begin_update((words, batch))
                loss = None if batch is None else self.loss(outputs, targets)
                backprop(loss)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += 0.0 if loss is None else loss.item()
        return losses

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """The scorer's figures and, while training, the F1 of the checkpoint that would be saved.

        Predictions don't change here. Only `keep_best` moves the cut-offs.
        """
        examples = list(examples)
        scores = self.scorer(examples, **self.scorer_settings, **settings) if self.scorer else {}
        best = scores.get(f"{self.metric}_f")
        if (progress := self.progress) is not None:
            if not progress.finished:
                progress.latest = self.fit(
                    [e for e in examples if self.learns_from(gold_record(e))]
                )
            best = progress.best_f
        return {**scores, f"{self.metric}_best_f": best}

    @property
    def scorer_settings(self) -> dict[str, Any]:
        return {}

    def keep_best(self, patience: int) -> dict[str, float]:
        """Take the cut-offs that scoring found, and return the figures that they gave.

        A component with an encoder of its own goes on saving its best weights, and stops learning
        after `patience` evaluations with no gain: components don't all peak at one time.
        """
        if self.progress is None:
            return {}
        fit = self.progress.review(None if listeners_of(self.model) else self.model, patience)
        if fit is None:
            return {}
        self.cfg["cutoffs"], *figures = fit
        return {f"{self.metric}_{key}": value for key, value in zip("prf", figures, strict=True)}

    def to_disk(self, path: Any, *, exclude: Iterable[str] = ()) -> None:
        weights = self.progress and self.progress.weights
        super().to_disk(path, exclude=[*exclude, "model"] if weights else exclude)
        if weights:
            Path(path, "model").write_bytes(weights)

    def training_examples(self, get_examples: Callable[[], Iterable[Example]]) -> list[Example]:
        """The examples that this component can learn from; an error if there are none."""
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        examples = [
            eg
            for eg in get_examples()
            if self.learns_from(gold_record(eg)) and gold_record(eg)["text"].strip()
        ]
        if not examples:
            raise self.nothing_to_learn()
        return examples

    def nothing_to_learn(self) -> InputError:
        return InputError(
            f"'{self.name}' has nothing to learn from: the training data has no {self.lacking}. "
            "Annotate some, or take the component out of the pipeline. If the data does have "
            'them, read it with @readers = "spacy_events.Corpus.v1": the `max_length`, '
            "`gold_preproc` and augmenters of spaCy's own reader erase them."
        )

    def initialize_encoder(self, examples: Sequence[Example], nlp: Language | None) -> int:
        """Initialise the encoder on the training texts, and return its width."""
        self.cfg["cutoffs"], self.progress = [0.0, 0.0], None
        docs = [eg.predicted for eg in examples]
        for encoder in self.model.layers:
            encoder.initialize(X=docs if is_ours(encoder) else docs[:10])
        return self.encode([docs[0][:8].as_doc()], nlp)[1].shape[1]

    def encode(self, docs: Sequence[Doc], nlp: Language | None) -> tuple[Words, torch.Tensor]:
        """Word vectors for new Docs, first running any component that the encoder listens to."""
        listeners = listeners_of(self.model)
        for _, other in nlp.components if nlp else ():
            if any(listener in listeners for listener in getattr(other, "listeners", ())):
                docs = list(other.pipe(docs, batch_size=256))  # type: ignore[attr-defined]
        words = Words(docs)
        return words, encode(self.model, words, is_train=False)[0].clone()

    def from_disk(self, path: Any, *, exclude: Iterable[str] = ()) -> "EventPipe":
        with loading(f"'{self.name}' from {Path(path)}"):
            return super().from_disk(path, exclude=exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "EventPipe":
        with loading(f"'{self.name}'"):
            return super().from_bytes(bytes_data, exclude=exclude)
