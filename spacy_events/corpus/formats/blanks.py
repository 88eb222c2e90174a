"""Whether a blank label means "no event" or "not labelled yet"."""

from collections.abc import Sequence

from ...errors import InputError
from .source import Source, logger

_MOSTLY = 0.9
_LONG_RUN = 10


def blank_means_none(source: Source, name: str, blanks: Sequence[bool], says_none: bool) -> bool:
    """Decide from --blank, or else from which texts are blank and whether any says "no event"."""
    if source.options.blank or not source.labelled:
        return source.options.blank == "none"
    size, total = len(blanks), sum(blanks)
    run = next((n for n, blank in enumerate(reversed(blanks)) if not blank), size)
    # A run is long if it is unlikely at the rate of blanks before it.
    rate = (total - run + 1) / (size - run + 2)
    if total > _MOSTLY * size or (run >= _LONG_RUN and rate**run < 0.01):
        which = f"{total:,} of {size:,}" if total > _MOSTLY * size else f"the last {run:,}"
        raise InputError(
            f"{name}: {which} texts have no label. Give --blank none if they report no event, "
            "or --blank unlabelled if they aren't labelled yet."
        )
    if total:
        meaning = "aren't labelled yet" if says_none else "report no event"
        logger.warning(
            f"{name}: took it that texts with no label ({total:,} of {size:,}) {meaning}. "
            f"If not, give --blank {'none' if says_none else 'unlabelled'}."
        )
    return not says_none
