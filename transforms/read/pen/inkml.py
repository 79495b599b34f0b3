"""W3C InkML: every pen-down trace, in document order, each read through its own context."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from ....schemas.errors import UnreadableError
from ....schemas.records import PenTrace
from .inkml_values import decode_points
from .points import Channels, Column, build_trace, check_size, split_strokes

MAX_DEPTH = 64
MAX_TAGS = 100_000
MAX_CONTEXT_TAGS = 256

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_FIELDS = {"X": "x", "Y": "y", "T": "time_ms", "F": "pressure", "OA": "azimuth", "OE": "altitude", "S": "contact"}
# In millimetres, milliseconds and degrees. Any other unit is the device's own.
_UNITS = {"m": 1000, "cm": 10, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01, "s": 1000, "rad": math.degrees(1)}


@dataclass(frozen=True)
class _Format:
    """What a context says about the values of a trace."""

    channels: tuple[Element, ...] = (Element("channel", name="X"), Element("channel", name="Y"))
    intermittent: int = 0
    resolutions: dict[str, Element] = field(default_factory=dict)
    rate: float | None = None


def read_inkml(data: bytes) -> PenTrace:
    root = _parse(data)
    strokes: list[Channels] = []
    offsets: list[float] = []
    points = 0
    for number, (trace, form) in enumerate(_Contexts(root).traces(root, _Format(), 0), 1):
        points += (trace.text or "").count(",") + 1
        check_size(points, max(number, len(strokes)))
        try:
            pieces = _read_strokes(trace, form)
            offsets += [float(trace.get("timeOffset", 0))] * len(pieces)
        except (ValueError, OverflowError) as error:
            raise UnreadableError(f"trace {number} of the InkML is malformed: {error}") from None
        strokes += pieces
    return build_trace(_on_one_clock(strokes, offsets))


def _parse(data: bytes) -> Element:
    if data.count(b"<") > MAX_TAGS:
        raise UnreadableError(f"the InkML has more than {MAX_TAGS:,} tags")
    try:
        root = fromstring(data.lstrip())
    except DefusedXmlException:
        raise UnreadableError("the InkML declares XML entities, which are never expanded") from None
    except (ParseError, ValueError, LookupError) as error:
        raise UnreadableError(f"the InkML is not well-formed XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


class _Contexts:
    """Finds the format of each trace, through references and nesting."""

    def __init__(self, root: Element) -> None:
        self._by_id = {key: element for element in root.iter() if (key := element.get(_XML_ID, element.get("id")))}
        self._resolved: dict[Element, _Format] = {}

    def traces(self, parent: Element, current: _Format, depth: int) -> Iterator[tuple[Element, _Format]]:
        _check_depth(depth)
        for child in parent:
            if child.tag in ("context", "traceFormat", "inkSource"):
                current = self._apply(child, current, depth)
            elif child.tag == "trace":
                if child.get("type") != "penUp":
                    yield child, self._inherited(child, current, depth)
            elif child.tag != "annotationXML":
                yield from self.traces(child, self._inherited(child, current, depth), depth + 1)

    def _inherited(self, element: Element, current: _Format, depth: int) -> _Format:
        context = self._referred(element, "contextRef")
        if context is None:
            return _Format() if element.get("contextRef") else current
        if context not in self._resolved:
            self._resolved[context] = self._apply(context, _Format(), depth + 1)
        return self._resolved[context]

    def _apply(self, element: Element, current: _Format, depth: int) -> _Format:
        _check_depth(depth)
        current = self._inherited(element, current, depth)
        for part in (self._referred(element, "inkSourceRef"), self._referred(element, "traceFormatRef"), element):
            if part is not None:
                current = _overlay(current, part)
        return current

    def _referred(self, element: Element, attribute: str) -> Element | None:
        key = element.get(attribute, "").removeprefix("#")
        if key and key not in self._by_id and key not in ("DefaultContext", "DefaultTraceFormat"):
            raise UnreadableError(f"the InkML refers to {key[:60]!r}, which it does not define")
        return self._by_id.get(key)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnreadableError(f"the InkML's elements or contexts are nested more than {MAX_DEPTH} deep")


def _overlay(form: _Format, part: Element) -> _Format:
    """The format, changed by what a context, ink source or trace format states."""
    for count, element in enumerate(part.iter()):
        if count == MAX_CONTEXT_TAGS:
            raise UnreadableError(f"the InkML has a context of more than {MAX_CONTEXT_TAGS} tags")
        if element.tag == "traceFormat":
            channels = tuple(element.findall("channel"))
            form = replace(form, channels=channels, intermittent=len(element.findall("intermittentChannels/channel")))
        elif element.tag == "channelProperty" and element.get("name") == "resolution":
            form = replace(form, resolutions=form.resolutions | {element.get("channel", ""): element})
        elif element.tag == "sampleRate" and element.get("uniform") != "false":
            form = replace(form, rate=_positive(element.get("value")))
    return form


def _positive(text: str | None) -> float | None:
    try:
        return value if (value := float(text or 0)) > 0 else None
    except ValueError:
        raise UnreadableError(f"the InkML has a rate or resolution that is not a number: {str(text)[:60]!r}") from None


def _read_strokes(trace: Element, form: _Format) -> list[Channels]:
    names = [_FIELDS.get(channel.get("name", "").upper()) for channel in form.channels]
    if "x" not in names or "y" not in names:
        raise ValueError("its format has no X and Y channels")
    values = decode_points(trace.text or "", len(names), form.intermittent)
    channels: dict[str, Column] = {
        name: column * _factor(channel, form)
        for name, channel, column in zip(names, form.channels, values.T, strict=True)
        if name
    }
    if "time_ms" not in channels and form.rate:
        channels["time_ms"] = np.arange(len(values), dtype=np.float64) * 1000 / form.rate
    if "contact" not in channels:
        return [channels]
    down = channels.pop("contact") != 0
    return split_strokes(channels, np.zeros_like(down), down)


def _factor(channel: Element, form: _Format) -> float:
    """What turns a channel's values into common units, with y downwards."""
    sign = -1 if channel.get("orientation") == "-ve" else 1
    resolution = form.resolutions.get(channel.get("name", ""))
    if resolution is not None and (steps := _positive(resolution.get("value"))):
        unit = resolution.get("units", channel.get("units", "")).removeprefix("1/")
        return sign * _UNITS.get(unit, 1) / steps
    return sign * _UNITS.get(channel.get("units", ""), 1)


def _on_one_clock(strokes: list[Channels], offsets: list[float]) -> list[Channels]:
    """Where times start again with each trace, add each trace's own offset."""
    clocks = [stroke["time_ms"] for stroke in strokes if len(stroke.get("time_ms", ()))]
    if not any(later[0] < earlier[-1] for earlier, later in pairwise(clocks)):
        return strokes
    return [
        {**stroke, "time_ms": stroke["time_ms"] + offset} if "time_ms" in stroke else stroke
        for stroke, offset in zip(strokes, offsets, strict=True)
    ]
