"""Lakegate's own keys in an ODCS document: one entry called `lakegate` in an element's `customProperties`.

They are of two kinds. What ODCS has no word for, such as `max_quarantine`, stands only there. What ODCS can say, but
not in the same words, also has an `as_written` copy, which counts only while exporting it would give what the document
now says. So an edit to the ODCS fields always wins, and a document that nobody edited comes back as it left.
"""

from typing import Any

from lakegate.interop.element import Element

PROPERTY = "lakegate"
AS_WRITTEN = "as_written"


def with_custom(fields: dict[str, Any], custom: dict[str, Any]) -> dict[str, Any]:
    """Adds Lakegate's custom property to the fields, and drops the fields that are empty."""
    entries = {"customProperties": [{"property": PROPERTY, "value": custom}] if custom else None}
    return {
        key: value for key, value in (fields | entries).items() if value not in (None, [], {}) and value is not False
    }


def custom_of(element: Element) -> Element:
    """Returns Lakegate's custom property. Those of other tools are left unread."""
    return element.picked("customProperties", "property", PROPERTY).one("value")
