# Folders of text files, checked against one contract. The clean file has three rows: one with a negative price, and
# one that was shipped before it was ordered. A case gives those verdicts, but for what `differs` says.
#
# files     each file's text; `encoded` is its encoding
# format    the contract's
# differs   the checks that end otherwise, with their bad rows or a part of their message
# error     a part of the message of a folder that gets no verdict

clean:
  files:
    a.csv: &clean |
      id,name,price,ordered,shipped,day
      1,Zoë €,1250.50,9,10,2026-03-14
      2,"Ng, ""Ann""",-0.40,10,9,2026-03-15
      3,,3,10,10,2026-03-16

excel:
  files:
    a.CSV: "\uFEFFsep=;\r\nOrders;;;;;;\r\n\r\n ID ;Name;Price ;Ordered;Shipped;Day;\r\n1;Zoë €;1250.50;9;10;2026-03-14;\r\n;;;;;;\r\n\
      2;\"Ng, \"\"Ann\"\"\";-0.40;10;9;2026-03-15;\r\n   \r\n3;;3;10;10;2026-03-16;\r\n;;\r\n"

mixed_line_ends:
  files:
    a.csv: "id,price,ordered,shipped,day,name\n1,1250.50,9,10,2026-03-14,\"Zoë €\"\r2,-0.40,10,9,2026-03-15,\"Ng, \"\"Ann\"\"\"\r\n3,3,10,10,2026-03-16,"

line_break_in_a_field:
  files:
    a.csv: "id,name,price,ordered,shipped,note,day\n1,Zoë €,1250.50,9,10,\"a\r\nb\",\"2026-03-14\"\r\n2,\"Ng, \"\"Ann\"\"\",-0.40,10,9,5\" pipe,2026-03-15\n3,,3,10,10,,2026-03-16\r\n"

several_files:
  files:
    "a #1 [50%+].csv": "id,name,price,ordered,shipped,day\n1,Zoë €,1.2505e3,9.0,10,20260314\n"
    2026/b.tsv: "day\tid\tshipped\tordered\tprice\tname\n2026-03-15 00:00:00\t2\t9\t10\t-.4\t\"Ng, \"\"Ann\"\"\"\n"
    c.csv.gz: "id, name, price, ordered, shipped, day\n3, , 3.000, 10, 10, 2026-03-16\n"
    orders.done: ""

partitions:
  files:
    day=2026-03-14/a.csv: "id,name,price,ordered,shipped\n1,Zoë €,1250.50,9,10\n"
    day=2026-03-15/a.csv: "id,name,price,ordered,shipped\n2,\"Ng, \"\"Ann\"\"\",-0.40,10,9\n"
    day=2026-03-16/a.csv: "id,name,price,ordered,shipped\n3,,3,10,10\n"

every_key:
  format: {type: csv, files: "*.dat", separator: ";", encoding: windows-1252, skip_lines: 2, header: false, escape: '\',
           decimal: ",", thousands: ., date_format: dd.MM.yyyy, null_values: [NA]}
  encoded: windows-1252
  files:
    manifest.json: "{}"
    a.dat: |
      1;Zoë €;1.250,50;9;10;14.03.2026

      1;Zoë €;1.250,50;9;10;14.03.2026
      2;"Ng, \"Ann\"";-0,40;10;9;15.03.2026
      3;NA;3;10;10;16.03.2026

utf_16: {format: {encoding: utf-16}, encoded: utf-16, files: {a.csv: *clean}}
utf_16_unsaid: {encoded: utf-16, files: {a.csv: *clean}, error: "a.csv cannot be read as utf-8 text. Give the encoding"}
workbook: {files: {a.xlsx: "PK\x03\x04"}, error: a.xlsx is a workbook}
backslashes:
  files: {a.csv: "id,name\n2,\"Ng, \\\"Ann\\\"\"\n"}
  error: "a.csv has a backslash before a quote. If that escapes it, as in what Spark writes, put `escape"
open_quote: {files: {a.csv: "id,name\n1,\"MARKER\n2,b\n"}, error: a.csv has a quote that is never closed}
data_above_the_header: {files: {a.csv: "1,MARKER\nid,name\n2,b\n"}, error: "put `skip_lines: 1`"}
cut_short: {files: {a.csv.deflate: "x\x01\x01"}, error: "a.csv.deflate cannot be opened or, if it is compressed, is not whole"}
keys_in_two_cases: {files: {a.json: '{"id": 1}', b.json: '{"ID": 2}'}, error: "letter case: ID in b.json and id in a.json"}
repeated_key: {files: {a.json: '{"id": 1}', b.json: '{"id": 2, "id": 3}'}, error: "letter case: id in b.json"}

misfits:
  files:
    a.csv: *clean
    b.csv: |
      id,name,price,ordered,shipped,day
      4,,"1,250.50",1,1,14.03.2026
      5,,0.004,1.5,1,2026-01-05 garbage
      6,,5d,1,1,2026-03-16,MARKER
      7,
  differs:
    rows: 7; exactly 3
    format: 2 rows with more or fewer fields than there are columns, the first in b.csv
    type:price: "3 values in price cannot be read as decimal(9,2), the first in b.csv. The type may have too few digits, or the format may need `thousands`"
    type:ordered: 1
    type:day: "2 values in day cannot be read as date, the first in b.csv. The format may need `date_format`"

disagreeing:
  files:
    a.csv: *clean
    b.csv: "id,name,price,ordered,shipped,day,extra\n"
    c.csv: ""
    manifest.json: "{}"
  differs:
    schema: c.csv has no header; b.csv has extra, which a.csv lacks; manifest.json is not csv

json_lines:
  files:
    a.jsonl: "\uFEFF{\"id\": 1, \"name\": \"Zoë €\", \"price\": 1250.50, \"ordered\": 9, \"shipped\": 10, \"day\": \"2026-03-14\"}\r\n \n\
      {\"id\": 2, \"name\": \"Ng, \\\"Ann\\\"\", \"price\": -0.40, \"ordered\": \"10\", \"shipped\": 9, \"day\": \"2026-03-15\"}\n"
    b.json: |
      [
        {"day": "2026-03-16", "id": 3, "price": 3,
         "ordered": 10, "shipped": 10}
      ]
    c.json: "[]"

json_misfits:
  format: {encoding: windows-1252}
  encoded: windows-1252
  files:
    a.ndjson: |
      {"id": 1, "name": "Zoë €", "price": 1250.50, "ordered": 9, "shipped": 10, "day": "2026-03-14"}
      {"id": 2, "name": "Ng, \"Ann\"", "price": -0.40, "ordered": 10, "shipped": 9, "day": "2026-03-15"}
      {"id": 3, "price": 3, "ordered": 10, "shipped": 10, "day": "2026-03-16"} {"id": "MARKER"}
      {"id": 4, "price": {"MARKER": 1}}
      4
    b.json: '[{"id": 5},]'
  differs:
    rows: 6; exactly 3
    format: 3 rows cannot be read as a JSON object, the first in a.ndjson
    type:price: 1
