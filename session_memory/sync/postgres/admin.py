"""What the hub's owner does. Each member is a PostgreSQL login, so the database itself knows who is asking."""

import hmac
import logging
import secrets
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql

from session_memory.domain.access import Member
from session_memory.domain.errors import InputError, quoted
from session_memory.sync.postgres import connection, schema
from session_memory.sync.postgres.database import Database
from session_memory.sync.postgres.tokens import HubTokens
from session_memory.sync.remote import Admission

_PASSED_ON = ("sslmode", "sslrootcert", "channel_binding", "target_session_attrs")  # none of the owner's credentials
# Stored hubs rely on both: the SQL tells a member's login by its shape, and a password is derived again at each call.
_LOGIN_BYTES = 8
_PASSWORD_CHARS = 40
_log = logging.getLogger(__name__)


class PostgresAdmin:
    """Looks after the hub at the URL of its owner."""

    def __init__(self, url: str) -> None:
        self._url = url

    def init(self) -> str:
        """Create the hub's tables or bring them up to date, and say which version they have."""
        with connection.connect(self._url) as database:
            schema.migrate(database)
        return f"The hub is ready, at schema version {schema.VERSION}."

    def add_member(self, member: Member) -> Admission:
        """Return a member's URL. It stays the same when a known member gets another role or other projects."""
        with connection.connect(self._url) as database, database.transaction():
            schema.check(database)
            new_login = f"session_memory_{secrets.token_hex(_LOGIN_BYTES)}"
            login = _save_member(database, member, new_login)
            password = _password_of(database, login)
            if login == new_login:
                _create_login(database, login, password)
            return Admission(self._url_for(database, f"{login}:{password}"))

    def remove_member(self, name: str) -> None:
        """End a member's access at once. Their entries stay."""
        with connection.connect(self._url) as database:
            schema.check(database)
            with database.transaction():
                statement = "DELETE FROM session_memory.members WHERE name = %s RETURNING login"
                row = database.execute(statement, [name]).fetchone()
                if not row:
                    raise InputError(f"name: the hub has no member {quoted(name)}.")
                database.execute("DELETE FROM session_memory.tokens WHERE name = %s", [name])
            _drop_login(database, row[0])

    def tokens(self) -> HubTokens:
        """Return the bearer tokens that all team servers on this hub accept."""
        return HubTokens(self._url)

    def _url_for(self, database: Database, credentials: str) -> str:
        owners = connection.parameters(self._url)
        host = owners.get("host") or database.info.host
        port = owners.get("port") or database.info.port
        options = {key: owners[key] for key in _PASSED_ON if key in owners}
        place = f"{host}:{port}"
        if any(character in host for character in "/:,"):  # a socket's folder, an IPv6 address, or several hosts
            options = {"host": host, "port": str(port), **options}
            place = ""
        url = f"postgresql://{credentials}@{place}/{quote(database.info.dbname, safe='')}"
        return f"{url}?{urlencode(options, quote_via=quote)}" if options else url


def _save_member(database: Database, member: Member, new_login: str) -> str:
    """Add or update the member's row, and return their login: the new one, or the one that they had."""
    projects = sorted(member.projects)
    ((known_as, login),) = database.execute(
        "INSERT INTO session_memory.members VALUES (%s, %s, %s, %s) ON CONFLICT (lower(name)) "
        "DO UPDATE SET role = excluded.role, projects = excluded.projects RETURNING name, login",
        [member.name, new_login, member.role, projects],
    )
    if known_as != member.name:
        raise InputError(f"name: there is a member {quoted(known_as)} already. Use that spelling, or another name.")
    database.execute(
        "UPDATE session_memory.tokens SET role = %s, projects = %s WHERE name = %s",
        [member.role, projects, member.name],
    )
    return str(login)


def _password_of(database: Database, login: str) -> str:
    ((secret,),) = database.execute("SELECT secret FROM session_memory.hub")
    return hmac.new(secret.bytes, login.encode(), "sha256").hexdigest()[:_PASSWORD_CHARS]


def _create_login(database: Database, login: str, password: str) -> None:
    # Hashed here, so that the server's log never has the password.
    hashed = database.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()
    role = sql.Identifier(login)
    database.execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(role, hashed))
    database.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(sql.Identifier(database.info.dbname), role))


def _drop_login(database: Database, login: str) -> None:
    """The policies give the login nothing by now. This is only tidying, which a managed server may not allow."""
    role = sql.Identifier(login)
    statements = (
        sql.SQL("ALTER ROLE {} NOLOGIN").format(role),
        sql.SQL("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = {}").format(login),
        sql.SQL("REVOKE CONNECT ON DATABASE {} FROM {}").format(sql.Identifier(database.info.dbname), role),
        sql.SQL("DROP ROLE {}").format(role),
    )
    for statement in statements:
        try:
            database.execute(statement)
        except psycopg.Error as error:
            _log.debug("The login %s was not wholly removed: %s", login, connection.reason_of(error))
