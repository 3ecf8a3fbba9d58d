released AS (  -- Publications of whose rejected rows none is still held
    SELECT run_id
    FROM (
        SELECT run_id, rejected AS held FROM ledger WHERE kind = 'publish' AND state = 'committed' AND rejected > 0
        UNION ALL
        SELECT origin_run_id, -"rows" FROM dispositions WHERE disposition <> 'purged'
    ) AS movements
    GROUP BY run_id
    HAVING SUM(held) = 0
),
verdicts AS (  -- The worst check of each table in each run. A warning of rejected rows ends with their release.
    SELECT table_name, owner, kind, results.run_id, started_at,
           MAX(CASE WHEN released.run_id IS NULL THEN 0 ELSE 1 END) AS is_released,
           MAX(CASE WHEN status = 'error' THEN 5 WHEN status = 'failed' THEN 4
                    WHEN status = 'warned' AND released.run_id IS NOT NULL AND bad_rows > 0
                         AND (on_fail = 'quarantine' OR check_kind = 'constraint') THEN 1
                    WHEN status = 'warned' THEN 3 WHEN status = 'waived' THEN 2 WHEN status = 'passed' THEN 1
                    ELSE 0 END) AS severity
    FROM results LEFT JOIN released ON released.run_id = results.run_id
    WHERE kind IN ('check', 'publish')
    GROUP BY table_name, owner, kind, results.run_id, started_at
),
aged AS (  -- A run in which every check was skipped replaces no verdict
    SELECT *,
           ROW_NUMBER() OVER (PARTITION BY table_name, kind
                              ORDER BY CASE WHEN severity > 0 THEN 0 ELSE 1 END, started_at DESC) AS age,
           MAX(CASE WHEN severity > 0 THEN started_at END) OVER (PARTITION BY table_name) AS last_verdict_at
    FROM verdicts
),
standing AS (  -- The last check, and the last batch if it is newer or was blocked
    SELECT *, ROW_NUMBER() OVER (PARTITION BY table_name ORDER BY severity DESC, started_at DESC) AS place,
           CASE severity WHEN 5 THEN 'error' WHEN 4 THEN 'failed' WHEN 3 THEN 'warned' WHEN 2 THEN 'waived'
                         WHEN 1 THEN 'passed' ELSE 'skipped' END AS verdict
    FROM aged
    WHERE age = 1 AND (kind = 'check' OR severity >= 4 OR started_at >= COALESCE(last_verdict_at, started_at))
),
unloaded AS (  -- Named batches that were not loaded, and have not been published, replaced or discarded since
    SELECT tried.table_name, COUNT(DISTINCT tried.batch_id) AS open_batches
    FROM ledger AS tried
    LEFT JOIN ledger AS later
        ON later.table_name = tried.table_name AND later.recorded_at > tried.recorded_at
        AND later.state IN ('committed', 'observed')
        AND (later.kind = 'publish' AND later.scope IN ('all', tried.scope)
             OR later.kind = 'publish' AND later.batch_id = tried.batch_id AND (later.rows_in > 0 OR tried.rows_in = 0)
             OR later.kind = 'discard' AND later.batch_id = tried.batch_id AND later.scope = 'all')
    WHERE tried.kind = 'publish' AND tried.state IN ('blocked', 'aborted') AND tried.batch_id IS NOT NULL
        AND later.run_id IS NULL
    GROUP BY tried.table_name
)
SELECT COALESCE(worst.table_name, unloaded.table_name) AS table_name, owner,
       CASE WHEN open_batches IS NULL OR verdict = 'error' THEN verdict ELSE 'failed' END AS table_status,
       started_at, run_id, verdict, is_released, last_verdict_at, open_batches
FROM (SELECT * FROM standing WHERE place = 1) AS worst
FULL JOIN unloaded ON unloaded.table_name = worst.table_name
