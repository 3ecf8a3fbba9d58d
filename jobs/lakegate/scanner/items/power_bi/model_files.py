"""The objects of a semantic model's file, in one form for TMDL and `model.bim`."""

from lakegate.scanner.items.located_json import Json, parse_object
from lakegate.scanner.items.power_bi.tmdl import TmdlNode, parse_tmdl

_PROPERTIES = (
    "sourceColumn dataType sortByColumn column entityName schemaName expressionSource sourceExpression".split()
)
_COLLECTIONS = {
    "tables": "table",
    "columns": "column",
    "measures": "measure",
    "hierarchies": "hierarchy",
    "levels": "level",
    "partitions": "partition",
    "expressions": "expression",
    "functions": "function",
    "calculationItems": "calculationitem",
    "roles": "role",
    "tablePermissions": "tablepermission",
}


def parse_model_file(path: str, text: str) -> TmdlNode:
    """The tables, expressions, functions and roles of a file, wherever in it they are declared."""
    if path.lower().endswith(".bim"):
        return _from_json("model", parse_object(text).at("model"))
    nodes = parse_tmdl(text).children
    for node in nodes:
        nodes += node.children if node.keyword in ("database", "model") else ()
    return TmdlNode("model", 1, children=nodes)


def _from_json(keyword: str, described: Json) -> TmdlNode:
    formula = next((key for key in ("expression", "filterExpression") if key in described), None)
    node = _property(keyword, described, formula or "name")
    node.name, node.value = described.text("name"), node.value if formula else ""
    if keyword == "partition":
        node.value = described.at("source").text("type")
    node.children += (_property(key, described, key) for key in _PROPERTIES if key in described)
    node.children += (
        _from_json(key.lower(), described.at(key))
        for key in ("source", "refreshPolicy", "calculationGroup")
        if described.at(key)
    )
    for key, child in _COLLECTIONS.items():
        node.children += (_from_json(child, each) for each in described.each(key))
    return node


def _property(keyword: str, holder: Json, key: str) -> TmdlNode:
    """A long expression is a list of lines, which start below its key unless the JSON is all on one line."""
    value, line = holder.get(key), holder.line_of(key)
    if isinstance(value, list):
        return TmdlNode(keyword.lower(), line, value="\n".join(["", *map(str, value)]), is_one_line=line == holder.line)
    return TmdlNode(keyword.lower(), line, value=holder.text(key), is_one_line=True)
