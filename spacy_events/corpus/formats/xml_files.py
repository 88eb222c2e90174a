"""XML files, which say what their own encoding is."""

from pathlib import Path
from xml.etree import ElementTree

from ...errors import InputError


def parse_xml(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"not readable as XML: {error}. Repair it, or save it as UTF-8 with a first line that "
            "says so (--encoding doesn't apply to XML)"
        ) from None
