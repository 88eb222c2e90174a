"""ACE 2005 as the LDC ships it: the text in `.sgm`, its annotations in `.apf.xml`."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ...errors import InputError
from ..records import Record
from .source import Entry, Source, logger, plain_name, readable, unix_lines
from .spans import in_text_order
from .xml_files import parse_xml

ENDING = ".apf.xml"

_SUBTYPES = {
    "Business": "Declare-Bankruptcy End-Org Merge-Org Start-Org",
    "Conflict": "Attack Demonstrate",
    "Contact": "Meet Phone-Write",
    "Justice": "Acquit Appeal Arrest-Jail Charge-Indict Convict Execute Extradite Fine Pardon "
    "Release-Parole Sentence Sue Trial-Hearing",
    "Life": "Be-Born Die Divorce Injure Marry",
    "Movement": "Transport",
    "Personnel": "Elect End-Position Nominate Start-Position",
    "Transaction": "Transfer-Money Transfer-Ownership",
}
TYPES = tuple(f"{kind}:{sub}" for kind, subs in _SUBTYPES.items() for sub in subs.split())

_PIECE = re.compile(r"<(/?)(\w*).*?>|&(?:amp|lt|gt|quot|apos);|.", re.DOTALL)
_HEADINGS = frozenset({"POSTER", "POSTDATE", "SUBJECT", "SPEAKER"})
_WRAP = re.compile(r"(?<!\n)\n(?!\n)")


class _Body:
    """The prose in <TEXT>. ACE's offsets count every character of the file that is not in a tag."""

    def __init__(self, sgm: str) -> None:
        characters: list[str] = []
        self.places: list[int] = []
        place, in_text, in_heading = 0, False, False
        for piece in _PIECE.finditer(sgm):
            if piece[2] is None:
                if in_text and not in_heading:
                    characters.append(html.unescape(piece[0]))
                    self.places.append(place)
                place += len(piece[0])
            elif piece[2].upper() == "TEXT":
                in_text = not piece[1]
            elif piece[2].upper() in _HEADINGS:
                in_heading = not piece[1]
        text = "".join(characters)
        self.places = self.places[len(text) - len(text.lstrip()) : len(text.rstrip())]
        self.text = _WRAP.sub(" ", text.strip())

    def span(self, owner: Element, part: str) -> Record | None:
        """Where a mention's part lies, if it is in the prose and has the words that it quotes."""
        quote = owner.find(f"{part}/charseq")
        if quote is None:
            return None
        start = bisect_left(self.places, int(quote.attrib["START"]))
        end = bisect_left(self.places, int(quote.attrib["END"]) + 1)
        quoted = plain_name(html.unescape(quote.text or ""))
        fits = start < end and plain_name(self.text[start:end]) == quoted
        return {"start": start, "end": end} if fits else None


def read(source: Source) -> Iterator[Entry]:
    yield Entry(None, lambda: _record(source))


def is_draft(path: Path) -> bool:
    """Whether this is an earlier pass over a document, of which the LDC ships several."""
    final = "timex2norm" if (path.parent.parent / "timex2norm").is_dir() else "adj"
    return path.parent.name in {"fp1", "fp2", "adj"} - {final}


def _record(source: Source) -> Record:
    name = source.path.name.removesuffix(ENDING).removesuffix(".sgm")
    apf = parse_xml(source.beside(source.path.with_name(name + ENDING)))
    body = _Body(unix_lines(source.beside(source.path.with_name(f"{name}.sgm")).text()))
    if not body.text:
        raise InputError(f"{name}.sgm has no words inside <TEXT>")
    events, lost = [], []
    for event in apf.iter("event"):
        label = f"{event.attrib['TYPE']}:{event.attrib['SUBTYPE']}"
        for mention in event.iter("event_mention"):
            if trigger := body.span(mention, "anchor"):
                found = {"id": mention.attrib["ID"], **trigger, "label": label}
                events.append({**found, "coref": event.get("ID"), **_parts(mention, body, name)})
            else:
                lost.append(mention.attrib["ID"])
    entities = [
        {**head, "label": entity.attrib["TYPE"]}
        for entity in apf.iter("entity")
        for mention in entity.iter("entity_mention")
        if (head := body.span(mention, "head"))
    ]
    if len(lost) > len(events) + len(entities):
        raise InputError(f"its offsets don't fit {name}.sgm. Use the LDC's files, unedited")
    if lost:
        logger.warning(f"{source.name}: left out {', '.join(lost)}: no such trigger in the prose.")
    return {
        "id": readable(name),
        "text": body.text,
        "label_set": sorted({*TYPES, *(event["label"] for event in events)}),
        "events": in_text_order(events),
        "entities": in_text_order(entities),
    }


def _parts(mention: Element, body: _Body, name: str) -> Record:
    arguments = []
    for argument in mention.iter("event_mention_argument"):
        if span := body.span(argument, "extent"):
            arguments.append({"role": argument.attrib["ROLE"], **span})
        else:
            logger.warning(f"{name}: left out {argument.get('REFID')}: no such words in the prose.")
    extent = body.span(mention, "extent")
    return {"extent": extent and list(extent.values()), "arguments": arguments}
