"""How one component's training is going: its best checkpoint, and whether it is done."""

from thinc.api import Model

from .cutoffs import Fit


class Progress:
    def __init__(self) -> None:
        self.latest: Fit | None = None
        """From the latest scoring, until it has been reviewed."""
        self.best: Fit | None = None
        self.weights: bytes | None = None
        """Those that gave `best`, if they can be kept apart from the other components'."""
        self.finished = False
        self._n_without_gain = 0
        self._rolled_back = False

    @property
    def best_f(self) -> float | None:
        fits = [self.latest, self.best if self.weights else None]
        return max((fit.f for fit in fits if fit), default=None)

    def review(self, model: Model | None, patience: int) -> Fit | None:
        """Keep the latest fit and the weights if they are the best; with no model, keep the fit."""
        latest, self.latest = self.latest, None
        if latest is not None:
            to_beat = self.best.f if self.best and model else 0.0
            self._n_without_gain = (
                0 if latest.f > to_beat or not to_beat else self._n_without_gain + 1
            )
            self.finished = 0 < patience <= self._n_without_gain
            if latest.f >= to_beat:
                self.best, self.weights = latest, model.to_bytes() if model else None
        return self.best

    def roll_back(self, model: Model) -> None:
        """Put the best weights back, for the components that learn from this one's output."""
        if self.weights and not self._rolled_back:
            model.from_bytes(self.weights)
            self._rolled_back = True
