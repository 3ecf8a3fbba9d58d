"""Whatever is claimed of the columns of a generated chain, pandas must agree. So must Polars, if it is installed."""

import os
import random
import warnings
from collections import Counter

import pytest

from lakegate.scanner import ColumnTracer, KnownColumn, KnownSchema, read_python

CHAINS = int(os.environ.get("LAKEGATE_TEST_CHAINS", "80"))
TABLES = {"calls": ["id", "port", "fee"], "ports": ["port", "size", "fee"]}
SCHEMAS = {name: KnownSchema(tuple(map(KnownColumn, columns)), closed=True) for name, columns in TABLES.items()}
# A and B are columns of the frame, and N is a name that it has not got.
PANDAS = """\
df['N'] = df['A'] * 2
df['A'] += 1
df[['A', 'N']] = df[['A', 'B']]
df.loc[df['A'] > 0, 'N'] = 1
df['N'] = df.apply(lambda row: row['A'], axis=1)
df['N'] = df.groupby('A')['B'].transform('sum')
df.insert(0, 'N', 1)
del df['A']
df.pop('A')
df.eval('made = 1', inplace=True)
df = df[['B', 'A']]
df = df.loc[df['A'] > 0, ['A']]
df = df.iloc[:, :1]
df = df[df['A'].notna()].sort_values('B').drop_duplicates(['A']).fillna({'A': 0}).dropna(subset=['B'])
df = df.assign(N=lambda each: each['A'])
df = df.rename(columns={'A': 'N', 'absent': 'other'})
df = df.rename({'A': 'B', 'B': 'A'}, axis=1)
df = df.rename(columns=lambda name: name + '_')
df.rename(columns={'A': 'N'}, inplace=True)
df.columns = [name + '_' for name in df.columns]
df = df.drop(columns=['A', 'absent'], errors='ignore')
df.drop('A', axis=1, inplace=True)
df = df.drop(index=[])
df = df.set_index('A')
df = df.reset_index()
df = df.reset_index(drop=True)
df = df.groupby('A').agg(N=('B', 'sum'))
df = df.groupby(['A'], as_index=False).agg({'B': 'max'})
df = df.groupby('A')['B'].sum().reset_index()
df = df.groupby('A')['B'].sum().reset_index(name='N')
df = df.groupby('A').size().reset_index(name='N')
df = df.groupby('A').size().reset_index()
df = df.groupby('A')['B'].agg(['min', 'max']).reset_index()
df = df.groupby('A').sum().reset_index()
df = df.merge(other, on='port', how='left')
df = lib.merge(df, other, left_on='A', right_on='size', suffixes=('', '_N'), indicator=True)
df = df.merge(other[['port']])
df = lib.concat([df, other], ignore_index=True)
df = df.melt(id_vars='A')"""
POLARS = """\
df = df.with_columns((lib.col('A') * 2).alias('N'), lib.col('B').cast(lib.Float64))
df = df.with_columns(N=lib.lit(1))
df = df.with_columns(lib.when(lib.col('A') > 0).then(lib.col('B')).when(lib.col('B') > 0).then(1).otherwise(0))
df = df.with_columns(lib.col('A').name.suffix('_N'))
df = df.with_columns(1 + lib.col('A'))
df = df.select('B', lib.col('A').abs())
df = df.select(lib.col('A', 'B') * 2)
df = df.select(lib.exclude('A'))
df = df.select(lib.all(), N='A')
df = df.select(lib.col('^.*$'))
df = df[['A']]
df = df.drop('A')
df = df.rename({'A': 'N'})
df = df.filter(lib.col('A') > 0).sort('B').unique(['A']).drop_nulls().lazy().collect()
df = df.group_by('A').agg(lib.col('B').sum(), N=lib.len())
df = df.group_by('A').len()
df = df.with_row_index('N')
df = df.join(other, on='port', how='left')
df = df.join(other, on='port', how='full', suffix='_N')
df = df.join(other, left_on='A', right_on='size')
df = df.join(other, on='port', how='anti')
df = lib.concat([df, other], how='diagonal_relaxed')"""


def claims(library, lines, schemas):
    start = [
        f"import {library} as lib",
        *(f"{v} = lib.read_parquet('Tables/{t}')" for v, t in zip(("df", "other"), TABLES, strict=True)),
    ]
    code = read_python("chain.py", "\n".join([*start, *lines, "spark.createDataFrame(df).write.saveAsTable('t')"]))
    tracer = ColumnTracer(lambda read: schemas.get(read.name.table, KnownSchema()))
    return tracer.written(code.writes[0]), [each.column for each in tracer.needs(code) if each.missing and each.certain]


@pytest.mark.parametrize(("library", "steps"), [("pandas", PANDAS), ("polars", POLARS)], ids=["pandas", "polars"])
def test_every_inferred_column_agrees(library, steps):
    lib, seen = pytest.importorskip(library), Counter()
    for seed in range(CHAINS):
        chance, lines = random.Random(seed), []
        frames = (lib.DataFrame({column: [1, 2] for column in columns}) for columns in TABLES.values())
        variables = dict(zip(("df", "other"), frames, strict=True), lib=lib)
        for number in range(5):
            if len(columns := [each for each in variables["df"].columns if isinstance(each, str)]) < 2:
                break
            names = dict(zip("ABN", [*chance.sample(columns, 2), f"n{number}"], strict=True))
            step = chance.choice(steps.split("\n")).replace("N=", f"n{number}=")
            for letter, name in names.items():
                step = step.replace(f"{letter}'", f"{name}'")
            try:
                with warnings.catch_warnings(action="ignore"):
                    exec(step, variables)
            except Exception:  # The step does not fit this frame.
                break
            lines.append(step)
            actual = list(map(str, variables["df"].columns))
            for known in (SCHEMAS, {}):
                claimed, missing = claims(library, lines, known)
                found = [column.name for column in claimed.columns]
                assert not missing, lines
                assert sorted(found) == sorted(actual) if claimed.closed else set(found) <= set(actual), (lines, actual)
                seen["closed"] += claimed.closed and known is SCHEMAS
            seen["steps"] += 1
    # Claiming nothing would also never be wrong.
    assert seen["closed"] > seen["steps"] / 2 > CHAINS, seen
