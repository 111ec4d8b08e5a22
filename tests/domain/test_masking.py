import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.masking import SETS, cases, is_missed
from session_memory.domain.masking import mask, masked_kinds
from session_memory.team.tokens import new_token

# The secrets are put together from pieces, so that a scanner does not take this file for a leak.
BODY = "aB3d" * 10
PASSWORD = "plum" + "Tree77"
WORD = "sword" + "fish"
BEGIN = "-----BEGIN RSA PRIVATE" + " KEY-----"
END = "-----END RSA PRIVATE" + " KEY-----"

SECRETS = [
    # Known by their own shape
    ("use {}.", "AKIA" + "B7" * 8, "aws-key"),
    ("use {}.", "ghp" + "_" + BODY, "github-token"),
    ('"one\\n{}\\ntwo"', "ghp" + "_" + BODY, "github-token"),
    ("KEY={}", "sk-" + "ant-" + BODY, "anthropic-key"),
    ("vault login {}", "hvs" + "." + BODY, "vault-token"),
    ("a {} b", f"{BEGIN}\n{BODY}\n{END}", "private-key"),
    ("{}\nand then prose", f"{BEGIN}\n{BODY}", "private-key"),
    # Known by their place
    ("postgres://app:{}@db/main", "p@ss" + "w0rd", "password"),
    ("postgres://app:{}@db/main?user=a@b.c", f"12/{WORD}@a/b", "password"),
    ("https://ada:{}@example.com/left-pad@1.3.0", f"{PASSWORD}/{WORD}", "password"),
    ("smtp://ada@example.com:{}@example.com", WORD, "password"),
    ("Authorization: Bearer {}", BODY, "authorization"),
    ("Cookie: theme=dark; sessionid={}; lang=en", BODY, "cookie"),
    ("curl -u ada:{} https://example.com", WORD, "password"),
    ("curl -d 'a, b' \\\n  --user 'ada:{}' example.com", f"{WORD} & co", "password"),
    ("mysql -u root -p{} shop", WORD, "password"),
    ("echo {} | docker login --password-stdin", WORD, "password"),
    # Known by their name
    ('api_key: "{}"', BODY, "secret"),
    ('api_key: "{}"', "my-shop" + "-key-2024", "secret"),
    ("password: {}", "2024" + "-summer", "password"),
    ("password={} works", "hunter" + "2", "password"),
    ("DB_PASSWORD={} ./run", f"p7&{WORD};a,b", "password"),
    ("DB_PASSWORD={}\nDB_HOST=db", f"{PASSWORD}({WORD}!", "password"),
    ("DB_PASSWORD={}", "Super" + "Secret", "password"),
    ('docker run -e "DB_PASSWORD={}" shop', f"{WORD}'s", "password"),
    ("ENCRYPTION_KEY={}", BODY, "secret"),
    ("SESSION_TOKEN={} is long", BODY * 100, "secret"),
    ("mysql --user app --password {} shop", WORD, "password"),
    ("Server=db;Password={};User Id=sa", PASSWORD, "password"),
    ("https://example.com/?key={}&q=1", "9fceb02d" * 4, "secret"),
    ("db:\n  password: {}\n  port: 5432", WORD, "password"),
    ("- name: DB_PASSWORD\n  value: {}", WORD, "password"),
    ('{{\\"password\\": \\"{}\\"}}', WORD, "password"),
    ("<password>{}</password>", WORD, "password"),
    ("The password for the staging database is {}.", PASSWORD, "password"),
    ("İİİ password: {}，请勿外传", PASSWORD, "password"),
]

ORDINARY = [
    # Hashes, ids and public keys
    "commit " + "9fceb02d" * 5,
    "token: 9fceb02d0ae5",
    "CACHE_KEY=" + "9fceb02d" * 4,
    f"PUBLIC_KEY={BODY}",
    f"It starts with {BEGIN} and ends with {END}.",
    # Placeholders, and where a secret is kept
    "password=$DB_PASS",
    'API_KEY="openai-api-key"',
    "password: 12-character",
    "password: 1024-character",
    "token: <token>",
    "password: ${{ secrets.DB_PASSWORD }}",
    "DB_PASSWORD=/run/secrets/db",
    "DB_PASSWORD=\nDB_HOST=db2.example.com",
    'curl -u "$USER:$TOKEN" example.com',
    # Code
    'token = os.environ["T"]',
    "token = token[:-1]",
    "connect(password=db_password)",
    "password: SecretStr",
    'name = input("Password: ") or input("Again")',
    'RESET_PASSWORD = "reset_password"',
    # Names and facts
    "Password: rotated",
    "Reset password: JIRA-4821 tracks the broken link",
    "Admin password: OPS-77",
    "Rotated the token: 2026-03-15 was the deadline",
    "Design token: color-blue-500 is the primary",
    "imagePullSecret: registry-creds-v2",
    "first_pass=lexing and then second_pass=codegen",
    "SORT_KEY=created_at and REGION_KEY=us-east-1a",
    "The password is base64-encoded.",
    # Flags and addresses that only look alike
    "Never pass --password on the command line",
    "Added --password support",
    "curl localhost && docker run -u app:staff shop",
    "docker run --name mysql -p3306:3306 mysql:8",
    "mysql -u root -p shop",
    "http://localhost:4873/left-pad@1.3.0",
    "postgres://db:5432/shop?user=ada@example.com",
]


@pytest.mark.parametrize(("frame", "secret", "kind"), SECRETS, ids=[frame for frame, _, _ in SECRETS])
def test_only_the_secret_is_masked_and_only_once(frame, secret, kind):
    masked = mask(frame.format(secret))
    assert masked == frame.format(f"[REDACTED:{kind}]")
    assert mask(masked) == masked
    assert masked_kinds(masked) == [kind]


@pytest.mark.parametrize("text", ORDINARY)
def test_hashes_placeholders_code_and_prose_are_kept(text):
    assert mask(text) == text


def test_a_team_servers_own_token_is_masked():
    assert mask(f"Ada connects with {new_token()}.") == "Ada connects with [REDACTED:session-memory-token]."


def test_a_password_that_holds_a_token_gets_one_mark():
    assert mask(f"DB_PASSWORD=a!ghp_{BODY}!b") == "DB_PASSWORD=[REDACTED:password]"


PIECES = [frame.format(secret) for frame, secret, _ in SECRETS] + ORDINARY + list(" \n=:\"'@")


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(0, 20), st.integers(10, 200)), max_size=6))
def test_masking_again_changes_nothing(cuts):
    masked = mask("".join(piece[start:end] or piece for piece, start, end in cuts))
    assert mask(masked) == masked


@pytest.mark.parametrize("piece", ["Ab", "_A1", "a.", "a-", "curl ", "://a:", "key="])
@pytest.mark.parametrize("start", ["password: a1&b;Cd", "TOKEN=A", "Bearer "])
def test_a_long_repetitive_text_is_masked_to_its_end(start, piece):
    masked = mask(f"{start}{piece * 5_000}!\nDB_PASSWORD={WORD}")
    assert masked.endswith("\nDB_PASSWORD=[REDACTED:password]")


def test_no_line_of_the_tuning_set_is_missed_in_more_than_one_draw():
    missed = [case.line for case in cases(SETS / "tuning.txt") if is_missed(case, mask(case.text))]
    assert len(missed) == len(set(missed))


def test_the_tuning_sets_ordinary_lines_are_kept_but_for_three_that_read_like_secrets():
    ordinary = [case for case in cases(SETS / "tuning.txt") if not case.secrets]
    assert {case.line for case in ordinary if mask(case.text) != case.text} == {
        "Reset password: ‹hex 7› fixed it",
        "Refresh token: ‹hex 40› is the commit that fixed it",
        "The password field2 is hidden",
    }
