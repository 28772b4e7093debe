"""Parses the times in a question, and writes those in an answer. All are in the computer's time zone."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from robomem.records import SECOND_NS
from robomem.records.queries import to_ns

Span = tuple[datetime, datetime]  # a moment has no length

_UNITS_S = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SHORT_UNITS = {"sec": "second", "min": "minute", "hr": "hour"}
_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS: dict[str, float] = {word: value for value, word in enumerate(_WORDS.split(), start=1)} | {
    "a": 1, "an": 1, "half an": 0.5, "half": 0.5, "a couple of": 2, "couple of": 2, "a few": 5, "few": 5,
    "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "sixty": 60,
}  # fmt: skip
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PARTS_H = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_NAMED_H = {"noon": 12, "midday": 12, "lunchtime": 12, "lunch": 12, "midnight": 0}

_SAME_AS = {
    "all day": "today", "todays": "today", "yesterdays": "yesterday", "overnight": "last night",
    "since the morning": "since this morning", "from yesterday": "since yesterday",
    "compared to yesterday": "since yesterday", "than yesterday": "since yesterday",
    "at the end of yesterday": "today at midnight", "at the start of today": "today at midnight",
}  # fmt: skip

_COUNT = rf"\d{{1,4}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))}"
_LENGTH = rf"(?:(?P<count>{_COUNT}) ?)?(?P<unit>{'|'.join([*_UNITS_S, *_SHORT_UNITS])})s?"
_PART = "|".join(_PARTS_H)
_DAY = (
    rf"(?:(?P<day>the day before yesterday|yesterday|today|{'|'.join(_WEEKDAYS)}|\d{{4}}-\d\d-\d\d)"
    rf"|(?P<near>this|last(?= night)|in the)(?= (?:{_PART})))(?: (?P<part>{_PART}))?"
)
_CLOCK = (
    rf"(?P<named>{'|'.join(_NAMED_H)})|(?P<hour>\d\d?|{_WORDS.replace(' ', '|')})(?::(?P<minute>\d\d))?"
    r"(?::(?P<second>\d\d))?(?: ?(?P<half>am|pm))?(?: oclock)?"
)
_AT = "(?:at |around |about )*"
_ALL_ALONG = "(since|from|compared to) (the (very )?(start|beginning)|(you|we) (started|began))"
_LONGEST = 12  # words of a time phrase


def find_time(words: list[str], now: datetime) -> tuple[list[str], dict[str, int]]:
    """Take the longest time phrase out of the words. Return the rest, and a query's fields for that time."""
    for length in range(min(len(words), _LONGEST), 0, -1):
        for start in range(len(words) - length + 1):
            phrase = " ".join(words[start : start + length])
            if re.fullmatch(_ALL_ALONG, phrase):
                return words[:start] + words[start + length :], {"since_ns": 0}
            try:
                fields = _fields(phrase, now)
                stamps = {name: to_ns(moment) for name, moment in fields.items()}
            except (ValueError, OverflowError):  # such as 25:00, or 30 February
                continue
            if stamps:
                return words[:start] + words[start + length :], stamps
    return words, {}


def _fields(phrase: str, now: datetime) -> dict[str, datetime]:
    if match := re.fullmatch(rf"(?:(?:in|over|during|within|for) the )?(?:last|past) {_LENGTH}", phrase):
        return {} if phrase == "last week" else {"since_ns": now - _length(match)}
    phrase = _SAME_AS.get(phrase, phrase)
    if phrase == "this week":
        return {"since_ns": datetime.combine(now.date() - timedelta(now.weekday()), time())}
    if phrase == "since yesterday":  # how things were at this time yesterday
        return {"since_ns": now - timedelta(1)}
    if match := re.fullmatch("(?:between|from) (.+) (?:and|to|until) (.+)", phrase):
        last = _span(match[2], now)
        first = last and _span(match[1], last[1])
        return {"since_ns": first[0], "until_ns": last[1]} if first and last else {}
    bounds: dict[str, Callable[[Span], dict[str, datetime]]] = {
        "since": lambda span: {"since_ns": span[0]},
        "after": lambda span: {"since_ns": span[1]},
        "before": lambda span: {"until_ns": span[0]},
    }
    word, _, rest = phrase.partition(" ")
    if word in bounds:
        return bounds[word](span) if (span := _span(rest, now)) else {}
    is_number = re.fullmatch(rf"(?:{_DAY} )?(?:{_COUNT})(?: \D+)?", phrase)  # as in "the red one today"
    if (is_number and not re.search(r"\b(ago|am|pm|oclock)\b", phrase)) or not (span := _span(phrase, now)):
        return {}
    return {"at_ns": span[0]} if span[0] == span[1] else {"since_ns": span[0], "until_ns": span[1]}


def _span(phrase: str, now: datetime) -> Span | None:
    if match := re.fullmatch(rf"{_AT}{_LENGTH} ago", phrase):
        return now - _length(match), now - _length(match)
    if match := re.fullmatch(rf"(?:on |earlier )?{_DAY}", phrase):
        first_h, last_h = _PARTS_H.get(match["part"], (0, 24))
        start = datetime.combine(_day(match, now) or now.date(), time())
        return start + timedelta(hours=first_h), start + timedelta(hours=last_h)
    for pattern in (rf"{_AT}(?:{_CLOCK})(?: (?:on )?{_DAY})?", rf"(?:on )?{_DAY} {_AT}(?:{_CLOCK})"):
        if match := re.fullmatch(pattern, phrase):
            moment = _moment(match, now)
            return moment, moment
    return None


def _length(match: re.Match[str]) -> timedelta:
    count = match["count"] or "1"
    unit_s = _UNITS_S[_SHORT_UNITS.get(match["unit"], match["unit"])]
    return timedelta(seconds=unit_s * (_NUMBERS.get(count) or int(count)))


def _day(match: re.Match[str], now: datetime) -> date | None:
    word, today = match["day"] or match["near"], now.date()
    days_back = {"today": 0, "this": 0, "yesterday": 1, "last": 1, "the day before yesterday": 2}
    days_back |= {name: (today.weekday() - index) % 7 for index, name in enumerate(_WEEKDAYS)}
    if word in days_back:
        return today - timedelta(days_back[word])
    return date.fromisoformat(word) if match["day"] else None


def _moment(match: re.Match[str], now: datetime) -> datetime:
    """Return the time of day that was matched. If the day, or am or pm, is left out, take the latest."""
    if match["named"]:
        hours = [_NAMED_H[match["named"]]]
    else:
        hour = int(_NUMBERS.get(match["hour"]) or match["hour"])
        half = match["half"] or (match["part"] and ("am" if match["part"] == "morning" else "pm"))
        is_open = 0 < hour <= 12 and not match["hour"].startswith("0")
        hours = [hour % 12 + 12 * (half == "pm")] if half and hour <= 12 else [hour]
        if is_open and not half:  # on a day that is named, the hour by daylight
            hours = [hour + 12 * (hour < 7)] if match["day"] else [hour % 12, hour % 12 + 12]
    day = _day(match, now)
    days = [day] if day else [now.date(), now.date() - timedelta(1)]
    clocks = [time(hour, int(match["minute"] or 0), int(match["second"] or 0)) for hour in hours]
    moments = [datetime.combine(one, clock) for one in days for clock in clocks]
    return max((moment for moment in moments if moment <= now), default=moments[0])


def clock_text(wall_ns: int, now_ns: int) -> str:
    """Return words such as "14:03:20 today", "09:00 yesterday" or "12:00 on 2026-03-02"."""
    moment, now = (datetime.fromtimestamp(ns / SECOND_NS) for ns in (wall_ns, now_ns))
    day = {0: "today", 1: "yesterday"}.get((now.date() - moment.date()).days, f"on {moment:%Y-%m-%d}")
    return f"{moment:%H:%M:%S}".removesuffix(":00") + f" {day}"


def age_text(wall_ns: int, now_ns: int) -> str:
    """Return words such as "5 minutes ago"."""
    age_s = (now_ns - wall_ns) / SECOND_NS
    unit = next((unit for unit in ("day", "hour", "minute") if age_s >= 2 * _UNITS_S[unit]), "second")
    return f"{age_s / _UNITS_S[unit]:.0f} {unit}s ago" if age_s >= 2 else "just now"
