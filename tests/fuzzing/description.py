"""Fuzzes the parser of pull-request descriptions. It needs `pip install atheris`.

python tests/fuzzing/description.py -max_total_time=120 -len_control=0 -max_len=512 -rss_limit_mb=1024 -timeout=10
"""

import sys

import atheris

with atheris.instrument_imports(include=["lakegate.gate.pull_request_description", "markdown_it"]):
    from lakegate.gate.pull_request_description import parse_description

from lakegate.contracts import Payload, load_metadata
from lakegate.gate.affected import declared_tables
from lakegate.guids import is_guid

METADATA = load_metadata(Payload(files={"table_registry.yml": "silver.orders: {}"}))
# The bytes from 128 up stand for these, so that the fuzzer soon gets past the headings.
WORDS = [
    *("## Affected Tables\n", "## Validation Scope Mode\n", "\n- ", "[x] ", "downstream", "silver.orders", "```"),
    *("<!--", "-->", "%0D%0A", "\ufeff", "\xa0", "\u2028", "\ud800", "\u0130", "\u017f", "\u212a", "\u0131", "&#"),
    *("lakehouse_id: ", "5b0e3c1e-7f0a-4c57-9d1c-2f6f3c8a9e11", "down", "tream", "full_l", "neage", "Files/"),
]


def check(data):
    text = "".join(chr(byte) if byte < 128 else WORDS[byte % len(WORDS)] for byte in data)
    description = parse_description(text)
    assert all(name and name == name.strip() for name in description.tables)
    assert all(key.isascii() and is_guid(value) for key, value in description.overrides.items())
    assert declared_tables(description.tables, METADATA).reasons.keys() <= METADATA.governed


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
