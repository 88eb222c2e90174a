"""XML files, which say what their own encoding is."""

from xml.etree import ElementTree

from ...errors import InputError
from .source import Source


def parse_xml(source: Source) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(source.data())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"not readable as XML: {error}. Repair it, or save it as UTF-8 with a first line that "
            "says so (--encoding doesn't apply to XML)"
        ) from None
