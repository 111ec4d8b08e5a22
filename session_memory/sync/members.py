"""The hub's members. Each is a PostgreSQL login, so the database itself knows who is asking."""

import contextlib
import hmac
import secrets
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from session_memory.domain.access import Member
from session_memory.domain.errors import InputError, quoted
from session_memory.sync import connection, schema

from psycopg import Error, sql  # isort: skip (`connection` says what to do when psycopg is missing)

_PASSED_ON = ("sslmode", "sslrootcert", "channel_binding", "target_session_attrs")  # none of the owner's credentials


def add(url: str, name: str, role: str, projects: Sequence[str]) -> str:
    """Returns the member's URL. It stays the same when a known member gets another role or other projects."""
    member = Member.of(name, role, projects)
    with connection.connect(url) as database, database.transaction():
        schema.check(database)
        fresh = f"session_memory_{secrets.token_hex(8)}"
        ((known_as, login),) = database.execute(
            "INSERT INTO session_memory.members VALUES (%s, %s, %s, %s) ON CONFLICT (lower(name)) "
            "DO UPDATE SET role = excluded.role, projects = excluded.projects RETURNING name, login",
            [member.name, fresh, member.role, sorted(member.projects)],
        )
        if known_as != member.name:
            raise InputError(f"name: there is a member {quoted(known_as)} already. Use that spelling, or another name.")
        database.execute(
            "UPDATE session_memory.tokens SET role = %s, projects = %s WHERE name = %s",
            [member.role, sorted(member.projects), member.name],
        )
        ((secret,),) = database.execute("SELECT secret FROM session_memory.hub")
        password, user = hmac.new(secret.bytes, login.encode(), "sha256").hexdigest()[:40], sql.Identifier(login)
        if login == fresh:
            # Hashed here, so that the server's log never has the password.
            hashed = database.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()
            database.execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(user, hashed))
            database.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(_name_of(database), user))
        return _url(database, connection.parameters(url), f"{login}:{password}")


def remove(url: str, name: str) -> None:
    with connection.connect(url) as database:
        schema.check(database)
        with database.transaction():
            found = database.execute("DELETE FROM session_memory.members WHERE name = %s RETURNING login", [name])
            if not (row := found.fetchone()):
                raise InputError(f"name: the hub has no member {quoted(name)}.")
            database.execute("DELETE FROM session_memory.tokens WHERE name = %s", [name])
        # The policies give them nothing from here on. The rest is tidying, which a managed server may not allow.
        user = sql.Identifier(row[0])
        for statement in (
            sql.SQL("ALTER ROLE {} NOLOGIN").format(user),
            sql.SQL("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = {}").format(row[0]),
            sql.SQL("REVOKE CONNECT ON DATABASE {} FROM {}").format(_name_of(database), user),
            sql.SQL("DROP ROLE {}").format(user),
        ):
            with contextlib.suppress(Error):
                database.execute(statement)


def _name_of(database: connection.Database) -> sql.Identifier:
    return sql.Identifier(database.info.dbname)


def _url(database: connection.Database, owners: dict[str, str], credentials: str) -> str:
    host, port = owners.get("host") or database.info.host, owners.get("port") or database.info.port
    options, place = {key: owners[key] for key in _PASSED_ON if key in owners}, f"{host}:{port}"
    if any(each in host for each in "/:,"):  # a socket's folder, an IPv6 address, or several hosts
        options, place = {"host": host, "port": str(port), **options}, ""
    query = f"?{urlencode(options, quote_via=quote)}" if options else ""
    return f"postgresql://{credentials}@{place}/{quote(database.info.dbname, safe='')}{query}"
