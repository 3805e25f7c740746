"""SHOW LOCKS, TRANSACTIONS and COMPACTIONS. Between statements there are none, so each lists its headings."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import STRING, Field
from hiveplay.syntax.listings import ShowActivity

#: Each column's name, and the heading that Hive gives as the first row.
_COLUMNS = {
    "LOCKS": {
        "lockid": "Lock ID",
        "database": "Database",
        "table": "Table",
        "partition": "Partition",
        "lock_state": "State",
        "blocked_by": "Blocked By",
        "lock_type": "Type",
        "transaction_id": "Transaction ID",
        "last_heartbeat": "Last Heartbeat",
        "acquired_at": "Acquired At",
        "user": "User",
        "hostname": "Hostname",
        "agent_info": "Agent Info",
    },
    "TRANSACTIONS": {
        "txnid": "Transaction ID",
        "state": "Transaction State",
        "startedtime": "Started Time",
        "lastheartbeattime": "Last Heartbeat Time",
        "user": "User",
        "host": "Hostname",
    },
    "COMPACTIONS": {
        "compactionid": "CompactionId",
        "dbname": "Database",
        "tabname": "Table",
        "partname": "Partition",
        "type": "Type",
        "state": "State",
        "workerid": "Worker",
        "starttime": "Start Time",
        "duration": "Duration(ms)",
        "hadoopjobid": "HadoopJobId",
    },
}


@handles(ShowActivity)
def show_activity(statement: ShowActivity, context: Context) -> Result:
    columns = _COLUMNS[statement.kind]
    return Result(ResultKind.ROWS, [Field(name, STRING) for name in columns], [tuple(columns.values())])
