"""Fuzzes the two parsers of table names: the metadata's, and the code's. It needs `pip install atheris`.

python tests/fuzzing/table_names.py -max_total_time=120 -len_control=0 -max_len=512 -rss_limit_mb=1024 -timeout=10
"""

import sys

import atheris

with atheris.instrument_imports(include=["lakegate.contracts.names", "lakegate.scanner.names"]):
    from lakegate.contracts.names import table_name
    from lakegate.scanner.names import HOLE, parse_table

# The bytes from 128 up stand for these, so that the fuzzer soon reaches the paths.
WORDS = [
    *("Files/", "Tables/", "abfss://", "w@onelake.dfs.fabric.microsoft.com/", "lh.Lakehouse/", "/lakehouse/default/"),
    *("delta.`", "`", ".", "..", "/", " ", "%2F", "%20", "_delta_log", HOLE, "\u0130", "\xa0", "\u2028", "\ud800"),
]


def check(data):
    text = "".join(chr(byte) if byte < 128 else WORDS[byte % len(WORDS)] for byte in data)
    if (table := parse_table(text)) is not None:
        assert table.table, ascii(text)
        assert HOLE not in str(table), ascii(text)
    try:
        name = table_name(text)
    except ValueError:
        return
    assert table_name(name) == name, ascii(text)
    assert ".." not in name.split("/"), ascii(text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
