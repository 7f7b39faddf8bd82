import psycopg
import pytest

from studio.worker import Event, MailQueue, State
from studio.worker.drivers.contract import LONG, waiting

SENT = Event("sent", 1.0)
STATISTICS = {
    "none": [],
    "of an empty table": ["VACUUM ANALYZE mailstudio.job"],
    "of finished jobs": [
        "INSERT INTO mailstudio.job (queue, id, seq, name, state, added_at_ms)"
        " SELECT 'default', n, n, '', 'completed', 0 FROM generate_series(1, 2000) AS n",
        "VACUUM ANALYZE mailstudio.job",
    ],
}


@pytest.mark.parametrize("statistics", STATISTICS)
def test_a_claim_reads_no_more_after_a_bulk_enqueue(stores, monkeypatch, statistics):
    url = stores.empty("postgresql")
    with MailQueue(url) as queue, psycopg.connect(url, autocommit=True) as db:
        driver, rows_read = queue.driver, []
        driver.add([])
        db.execute("ALTER TABLE mailstudio.job SET (autovacuum_enabled = off)")
        for statement in STATISTICS[statistics]:
            db.execute(statement)

        def counted(procedure, arguments):
            count = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
            count += " WHERE relid = 'mailstudio.job'::regclass"
            with db.transaction():
                [(before,)] = db.execute(count)
                query = f"SELECT mailstudio.mail_{procedure}(%s::jsonb)::text"
                [(answer,)] = db.execute(query, [arguments])
                rows_read.append(db.execute(count).fetchone()[0] - before)
            return answer

        def work(skip):
            with monkeypatch.context() as patch:
                patch.setattr(driver, "_call", counted)
                assert driver.queues() == ["default"]
                assert driver.busy("default", skip) == (len(skip) < 2)
                leases = driver.claim("default", 4, LONG, skip)
                sent = [each.holding(each.record.finished(State.SENT, SENT)) for each in leases]
                assert all(driver.write(leases, LONG) + driver.write(sent, LONG))

        driver.add([waiting("first")])
        work(())
        driver.add([waiting(f"paused-{n}", tenant="paused") for n in range(1000)])
        driver.add([waiting(f"job-{n}", tenant=f"t{n % 10}") for n in range(1000)])
        for skip in (), {"paused"}, {"paused", *(f"t{n}" for n in range(10))}:
            work(skip)
        assert max(rows_read) < 100
