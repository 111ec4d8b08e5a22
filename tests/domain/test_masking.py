import pytest

from session_memory.domain.masking import mask, masked_kinds

# The secrets are put together from pieces, so that a scanner does not take this file for a leak.
BODY = "aB3d" * 10
BEGIN = "-----BEGIN RSA PRIVATE" + " KEY-----"
END = "-----END RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("use {}.", "AKIA" + "B7" * 8, "aws-key"),
        ("use {}.", "ghp" + "_" + BODY, "github-token"),
        ("KEY={}", "sk-" + "ant-" + BODY, "anthropic-key"),
        ("a {} b", f"{BEGIN}\n{BODY}\n{END}", "private-key"),
        ("{}\nand then prose", f"{BEGIN}\n{BODY}", "private-key"),
        ("postgres://app:{}@db/main", "p@ss" + "w0rd", "password"),
        ("Authorization: Bearer {}", BODY, "authorization"),
        ('api_key: "{}"', BODY, "secret"),
        ("password={} works", "hunter" + "2", "password"),
    ],
)
def test_only_the_secret_is_masked_and_only_once(frame, secret, kind):
    masked = mask(frame.format(secret))
    assert masked == frame.format(f"[REDACTED:{kind}]")
    assert mask(masked) == masked
    assert masked_kinds(masked) == [kind]


@pytest.mark.parametrize(
    "text",
    [
        "commit " + "9fceb02d" * 5,
        "password=$DB_PASS",
        "token: <token>",
        'token = os.environ["T"]',
        "Password: rotated",
        "connect(password=db_password)",
        "token: 9fceb02d0ae5",
    ],
)
def test_hashes_placeholders_and_prose_are_kept(text):
    assert mask(text) == text
