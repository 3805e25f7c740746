"""The calls of HiveServer2's `TCLIService`, for one connection. Methods bear Thrift's names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeAlias

from TCLIService import ttypes

from hiveplay.api.operation import State
from hiveplay.api.sql_states import Diagnosis
from hiveplay.commands.result import Result
from hiveplay.commands.session.configuration import assign
from hiveplay.errors import CancelledError, ExecutionError, HiveError
from hiveplay.server import limits, metadata
from hiveplay.server.portal import Portal
from hiveplay.server.row_sets import Pager, table_schema
from hiveplay.server.sessions import RequestError, Sessions
from hiveplay.server.transport import Channel
from hiveplay.session import Session, as_hive_errors
from hiveplay.syntax.keywords import KEYWORDS

#: The fields of a response, but for its status.
_Fields: TypeAlias = dict[str, Any]
_Call: TypeAlias = Callable[["Service", Any], _Fields]

_Version = ttypes.TProtocolVersion
_Info = ttypes.TGetInfoType
_Kind = ttypes.TOperationType

#: How many seconds a call waits for an operation before it answers that it still runs. JDBC polls without a
#: pause, and cannot send a cancel meanwhile.
_LONG_POLL = 0.25
#: How many seconds a cancel waits for the work to stop.
_CANCEL_WAIT = 5.0
_FETCH_LOG = 1
_ODBC_KEYWORDS = 10006
_INFO = {
    _Info.CLI_SERVER_NAME: ttypes.TGetInfoValue(stringValue="Hive"),
    _Info.CLI_DBMS_NAME: ttypes.TGetInfoValue(stringValue="Apache Hive"),
    _Info.CLI_DBMS_VER: ttypes.TGetInfoValue(stringValue="3.1.3"),
    _Info.CLI_MAX_COLUMN_NAME_LEN: ttypes.TGetInfoValue(lenValue=128),
    _Info.CLI_MAX_SCHEMA_NAME_LEN: ttypes.TGetInfoValue(lenValue=128),
    _Info.CLI_MAX_TABLE_NAME_LEN: ttypes.TGetInfoValue(lenValue=128),
    _ODBC_KEYWORDS: ttypes.TGetInfoValue(stringValue=",".join(sorted(KEYWORDS))),
}
#: What a response must hold even if its call failed.
_REQUIRED = {"GetInfo": {"infoValue": ttypes.TGetInfoValue(stringValue="")}, "GetLog": {"log": ""}}


class _Failed(HiveError):
    """A statement's failure, worded for the client."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        super().__init__(diagnosis.message)
        self.diagnosis = diagnosis


def _call(method: _Call) -> Callable[[Service, Any], Any]:
    """Put what the method returns or raises into its response."""
    response_class = getattr(ttypes, f"T{method.__name__}Resp")

    @wraps(method)
    def respond(service: Service, request: Any) -> Any:
        try:
            with as_hive_errors():
                fields = method(service, request)
            return response_class(ttypes.TStatus(ttypes.TStatusCode.SUCCESS_STATUS), **fields)
        except HiveError as error:
            refusal = Diagnosis(error.message + (f"\nHint: {error.hint}" if error.hint else ""), "HY000", 0)
            message, state, code = error.diagnosis if isinstance(error, _Failed) else refusal
            status = ttypes.TStatus(ttypes.TStatusCode.ERROR_STATUS, None, state, code, message)
            return response_class(status, **_REQUIRED.get(method.__name__, {}))

    return respond


class Service:
    """A session ends with the connection that opened it. Until then other connections may use it too."""

    def __init__(self, sessions: Sessions, channel: Channel) -> None:
        self._sessions = sessions
        self._channel = channel
        self._opened: set[bytes] = set()

    def close(self) -> None:
        for handle in self._opened:
            self._sessions.close(handle)

    @_call
    def OpenSession(self, request: Any) -> _Fields:
        if request.client_protocol < _Version.HIVE_CLI_SERVICE_PROTOCOL_V6:
            raise RequestError("hiveplay needs a client of protocol V6 (Hive 0.13) or later")
        handle = self._sessions.open()
        try:
            session = self._sessions.session(handle)
            session.context.user = self._channel.user or request.username or session.context.user
            _configure(session, request.configuration or {})
        except BaseException:
            self._sessions.close(handle)
            raise
        self._opened.add(handle)
        return {
            "sessionHandle": ttypes.TSessionHandle(_identifier(handle)),
            "serverProtocolVersion": min(request.client_protocol, _Version.HIVE_CLI_SERVICE_PROTOCOL_V10),
            "configuration": {},
        }

    @_call
    def CloseSession(self, request: Any) -> _Fields:
        self._sessions.close(handle := _session_handle(request))
        self._opened.discard(handle)
        return {}

    @_call
    def GetInfo(self, request: Any) -> _Fields:
        self._session(request)
        if request.infoType not in _INFO:
            raise RequestError(f"Unrecognized GetInfoType value: {request.infoType}")
        return {"infoValue": _INFO[request.infoType]}

    @_call
    def ExecuteStatement(self, request: Any) -> _Fields:
        portal = Portal.of_statement(self._session(request), request.statement, request.confOverlay or {})
        return self._start(
            request, portal, _Kind.EXECUTE_STATEMENT, is_async=request.runAsync, timeout=request.queryTimeout
        )

    @_call
    def GetOperationStatus(self, request: Any) -> _Fields:
        portal = self._portal(request)
        operation = portal.operation
        operation.wait(_LONG_POLL)
        state = operation.state
        fields = {"operationState": state, "hasResultSet": portal.has_rows}
        if state is State.CANCELLED and portal.has_timed_out:
            return fields | {"operationState": ttypes.TOperationState.TIMEDOUT_STATE}
        if state is State.FAILED:
            message, sql_state, code = portal.diagnosis()
            return fields | {"sqlState": sql_state, "errorCode": code, "errorMessage": message}
        return fields

    @_call
    def CancelOperation(self, request: Any) -> _Fields:
        operation = self._portal(request).operation
        operation.cancel()
        operation.wait(_CANCEL_WAIT)
        return {}

    @_call
    def CloseOperation(self, request: Any) -> _Fields:
        self._sessions.remove(_handle(request.operationHandle.operationId))
        return {}

    @_call
    def GetResultSetMetadata(self, request: Any) -> _Fields:
        return {"schema": table_schema(_result(self._portal(request)).columns)}

    @_call
    def FetchResults(self, request: Any) -> _Fields:
        portal = self._portal(request)
        from_start = request.orientation == ttypes.TFetchOrientation.FETCH_FIRST
        if not from_start and request.orientation != ttypes.TFetchOrientation.FETCH_NEXT:
            raise RequestError("Only the fetch types FETCH_NEXT and FETCH_FIRST are supported")
        count = request.maxRows if 0 < request.maxRows < limits.PAGE_ROWS else limits.PAGE_ROWS
        if request.fetchType == _FETCH_LOG:
            log = Result.of_lines(portal.read_log(count, from_start=from_start), name="operation_log")
            return {"hasMoreRows": False, "results": Pager(log).page(count)}
        _result(portal)
        page, has_more = portal.read_page(count, from_start=from_start)
        return {"hasMoreRows": has_more, "results": page}

    @_call
    def GetLog(self, request: Any) -> _Fields:
        """PyHive tries this call, which only Cloudera's Hive had, before it fetches the log as rows."""
        return {"log": "\n".join(self._portal(request).read_log(limits.PAGE_ROWS, from_start=False))}

    @_call
    def GetCatalogs(self, request: Any) -> _Fields:
        return self._list(request, _Kind.GET_CATALOGS, metadata.catalogs)

    @_call
    def GetSchemas(self, request: Any) -> _Fields:
        return self._list(request, _Kind.GET_SCHEMAS, metadata.schemas, request.schemaName)

    @_call
    def GetTableTypes(self, request: Any) -> _Fields:
        return self._list(request, _Kind.GET_TABLE_TYPES, metadata.table_types)

    @_call
    def GetTables(self, request: Any) -> _Fields:
        patterns = request.schemaName, request.tableName, request.tableTypes
        return self._list(request, _Kind.GET_TABLES, metadata.tables, *patterns)

    @_call
    def GetColumns(self, request: Any) -> _Fields:
        patterns = request.schemaName, request.tableName, request.columnName
        return self._list(request, _Kind.GET_COLUMNS, metadata.columns, *patterns)

    @_call
    def GetPrimaryKeys(self, request: Any) -> _Fields:
        names = request.schemaName, request.tableName
        return self._list(request, _Kind.GET_FUNCTIONS, metadata.primary_keys, *names)

    @_call
    def GetCrossReference(self, request: Any) -> _Fields:
        parent = request.parentSchemaName, request.parentTableName
        child = request.foreignSchemaName, request.foreignTableName
        return self._list(request, _Kind.GET_FUNCTIONS, metadata.foreign_keys, *parent, *child)

    @_call
    def GetFunctions(self, request: Any) -> _Fields:
        patterns = request.catalogName or request.schemaName, request.functionName
        return self._list(request, _Kind.GET_FUNCTIONS, metadata.functions, *patterns)

    @_call
    def GetTypeInfo(self, request: Any) -> _Fields:
        return self._list(request, _Kind.GET_TYPE_INFO, metadata.type_info)

    @_call
    def GetDelegationToken(self, request: Any) -> _Fields:
        raise _no_tokens()

    @_call
    def CancelDelegationToken(self, request: Any) -> _Fields:
        raise _no_tokens()

    @_call
    def RenewDelegationToken(self, request: Any) -> _Fields:
        raise _no_tokens()

    def _session(self, request: Any) -> Session:
        return self._sessions.session(_session_handle(request))

    def _portal(self, request: Any) -> Portal:
        return self._sessions.portal(_handle(request.operationHandle.operationId))

    def _list(self, request: Any, kind: int, listing: Callable[..., Result], *arguments: object) -> _Fields:
        session = self._session(request)
        portal = Portal(session, lambda: session.call(lambda context: listing(context, *arguments)))
        return self._start(request, portal, kind)

    def _start(
        self, request: Any, portal: Portal, kind: int, *, is_async: bool = False, timeout: int = 0
    ) -> _Fields:
        """As in Hive, even an asynchronous call reports a statement that does not compile, if quickly."""
        handle = self._sessions.add(_session_handle(request), portal)
        portal.operation.start()
        if timeout > 0:
            portal.time_out_after(timeout)
        while not portal.operation.wait(_LONG_POLL) and not is_async:
            if self._channel.has_hung_up():
                portal.operation.cancel()
        error = portal.operation.error
        if error and not (is_async and isinstance(error, ExecutionError | CancelledError)):
            self._sessions.remove(handle)
            raise _Failed(portal.diagnosis())
        return {"operationHandle": ttypes.TOperationHandle(_identifier(handle), kind, portal.has_rows)}


def _configure(session: Session, configuration: Mapping[str, str]) -> None:
    """Apply what a client sends as it connects. JDBC sends `set:hivevar:NAME` and `use:database`."""
    session.context.pads_descriptions, session.context.wants_warnings = False, True
    for key, value in configuration.items():
        if key.startswith("use:"):
            session.use(value)
        elif key.startswith("set:"):
            assign(key.removeprefix("set:"), value, session.settings)
        else:
            session.settings.set(key, value)


def _result(portal: Portal) -> Result:
    if not portal.operation.wait(0):
        raise RequestError(f"Expected state FINISHED, but found {portal.operation.state.name}")
    if portal.operation.error:
        raise _Failed(portal.diagnosis())
    return portal.operation.result()


def _identifier(handle: bytes) -> Any:
    return ttypes.THandleIdentifier(guid=handle[:16], secret=handle[16:])


def _handle(identifier: Any) -> bytes:
    return bytes(identifier.guid + identifier.secret)


def _session_handle(request: Any) -> bytes:
    return _handle(request.sessionHandle.sessionId)


def _no_tokens() -> RequestError:
    return RequestError("Delegation tokens need Kerberos, which hiveplay does not have")
