import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr.text.masking import MASK, Masker

# Made up, and joined here so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
TOKEN = "ghp" + "_" + BODY
SECRETS = [
    ("my token {} works", TOKEN),
    ("令牌{}可用", TOKEN),
    ("use {}.", "sk-" + "ant-api03-" + BODY),
    ("aws {}", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("slack {}", "xoxb" + "-1234567890-" + BODY),
    ("stripe {}", "sk_" + "live_" + BODY),
    ("maps {}", "AIza" + BODY),
    ("jwt {}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0." + BODY),
    ("postgres://app:{}@db.local/app", "p@ss:w0rd"),
    ("Authorization: Bearer {}", BODY),
    ("My password is {}.", "hunter2"),
    ("the password for the wifi is {}", "Tr0ub4dor&3"),
    ("my passphrase is '{}'", "correct horse battery"),
    ("I changed my password to {}", "Tr0ub4dor&3"),
    ("Log in with password {} today", "Hunter2!xyz"),
    ("password: {}", "sunshine"),
    ("the password is “{}”", "Hunter2xyz"),
    ("The wifi password is {}", "Grün3Wiese!"),
    ("**Password:** {}", "Hunter2xyz"),
    ("Password:\n\t{}", "$Ecret123"),
    ("DB_PASS={}", "Hunter2xyz"),
    ("DB_PASSWORD={}", "ABC-1234"),
    ("OPENAI_KEY={}", BODY),
    ("MAPS_API_KEY_SERVER={}", BODY),
    ("AZURE_STORAGE_KEY={}", BODY),
    ("mysql --password {} app", "Hunter2xyz"),
    ("curl -u admin:{} localhost", "Hunter2xyz"),
    ("export DB_PASSWORD={}", "swordfish"),
    ('{{"api_key": "{}"}}', BODY),
    ("AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ("DB_PASSWORD_PROD={}", "swordfish"),
    ("Password for prod db: {}", "Hunter2xyz"),
    ("'password' => '{}',", "sword fish"),
    ("user: ops\npass: {}", "swordfish"),
    ("The PIN is {}.", "0813"),
    ("secret: {}", BODY * 20),
    ("<password>{}</password>", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", "Hunter2xyz"),
    ("mysql -u root -p{} app", "swordfish"),
    ("| user | password |\n|---|---|\n| ops | {} |", "Hunter2xyz"),
    ("| API key | {} |\n| Region | eu-west |", BODY),
    ("host,login,password\nsw1,netops,{}", "Hunter2xyz"),
    ("user\tpassword\r\nops\t{}\r\n", "Hunter2xyz"),
    ("token           {}\ntoken_duration  768h", BODY),
    ("Use {} as the API key", BODY),
    ("Here is the token:\n```\n{}\n```", BODY),
    ("user kofi, pass {}", "Hunter2xyz"),
    ("USER: kofi\nPASS: {}", "Hunter2xyz"),
    ("bindpw {}", "Hunter2xyz"),
    ("curl -su admin:{} localhost", "Hunter2xyz"),
    ("user=sa;password={};encrypt=true", "Str0ng(!)Pw"),
    ('"adminPassword": {{ "value": "{}" }}', "Hunter2xyz"),
    ("password: &shared {}", "Hunter2xyz"),
    ('char password[16] = "{}";', "Hunter2xyz"),
    ('assert password == "{}"', "swordfish"),
    ("key:\n{}\nthanks", "-----BEGIN RSA " + f"PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----"),
]
HARMLESS = [
    "I keep passwords in a vault",
    "Fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "Order 123e4567-e89b-12d3-a456-426614174000 shipped",
    "The password is stored in the vault",
    "The secret is patience",
    "max_token=4096, and the token is expired",
    "api_key = os.environ['API_KEY']",
    "PASSWORD=$DB_PASSWORD",
    "The private key is ~/.ssh/id_ed25519",
    "See the task-management-and-planning-notes-2024 page, or sk-learn-is-a-library-for-python",
    "Clone https://example.com:8443/me@work/repo",
    "The password is SHA256 hashed, and the password is base64-encoded",
    "The token is OAuth2-based, and the token is accessToken in the response",
    "def login(user, password=password, old_password=None)",
    "Bearer authentication/OAuth2 is used",
    "http://localhost:3000?email=a@b.example",
    "My password manager is 1Password",
    "PRIMARY_KEY: customer_id_2024",
    "DB_PASSWORD_FILE=/run/secrets/db and token_ttl: 3600",
    "password: ${{ secrets.DB }} or ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    "Tests pass with python3.12, so pin react to 18.2.0-rc1. The LED pin is GPIO17. Tests pass: 1234",
    "| test | Pass | Pin |\n|---|---|---|\n| boot | flaky | GPIO17 |",
    "db.connect(host, 'utf8mb4') and first_pass=shadow",
    "docker run --name mongo -p 27017:27017. Start mongodb with: mkdir -p data/db",
    "Session 0b9e2a4c-3f1d-4c8e-9a7b-5d6e7f8a9b0c fixed it, but the password strength meter breaks with React18",
    "api_key: ref+vault://kv/prod/maps#key",
    "vault kv get -field=password kv/prod/pg01",
    "if password != password2 or password == password3:",
    "{ token: s3Token, secret: Uint8Array }",
    "sudo passwd deploy2",
    "TOKEN_SERVER=auth01prod and routing_key: orders.created.v2",
    "--- PASS: TestRefresh2 (0.03s)",
    "Send the password to ops-team2",
    'Reset the password for "alice2"',
    "  --password    Database login",
    "| Secret | db-prod01 |",
    "The bearer of bad news",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_only_the_secret_is_masked(template, secret):
    masker = Masker()
    assert masker.mask(template.format(secret)) == template.format(MASK)
    assert "masked" in masker.warnings[0]


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_kept(text):
    masker = Masker()
    assert masker.mask(text) == text
    assert masker.warnings == []


@given(st.lists(st.sampled_from([template.format(secret) for template, secret in SECRETS] + HARMLESS), max_size=5))
def test_masking_twice_changes_nothing(lines):
    once = Masker().mask("\n".join(lines))
    assert Masker().mask(once) == once


@pytest.mark.parametrize("unit", ["pw:", "pw is ", "pw to abcd ", "key:", "pw>"])
def test_repeated_labels_cost_little_more_than_labels_far_apart(unit):
    def seconds(text):
        began = time.thread_time()
        Masker().mask(text)
        return time.thread_time() - began

    assert seconds(unit * 5000) < 0.1 + 4 * seconds(f"{unit}\n{'.' * 20}\n" * 5000)


def test_a_secret_is_masked_in_every_field(api):
    saved = api.save(
        f"Deploy with {TOKEN}",
        title=TOKEN,
        summary=TOKEN,
        tags=[TOKEN],
        source=TOKEN,
        metadata={"deep": [{TOKEN: TOKEN}], "password": "swordfish", "tokens": 12},
        facts=[{"key": "deploy", "value": TOKEN, "quote": TOKEN}],
    )
    state = api.post("/save_state", goal=TOKEN, plan=[f"use {TOKEN}"], context={"auth": TOKEN})
    edited = api.patch(saved, content=f"Now deploy with {TOKEN}")
    fact = api.fact("wifi/password", "swordfish")
    assert all("masked" in " ".join(reply["warnings"]) for reply in (saved, state, edited, fact))
    everything = json.dumps([saved, state, fact, api.get("/restore_state"), api.get("/memories"), api.get("/facts")])
    assert BODY not in everything
    assert "swordfish" not in everything
    assert saved["metadata"]["tokens"] == 12


def test_a_secret_labelled_in_one_field_is_masked_in_the_others(api):
    replies = [
        api.save("The db password is Hunter2xyz", facts=[{"key": "db login", "value": "Hunter2xyz"}]),
        api.save("Use swordfish", title="swordfish", facts=[{"key": "password for wifi", "value": "swordfish"}]),
        api.fact("passwords/router", "swordfish"),
        api.save("x", metadata={"password": 123456, "passwords": ["swordfish"], "db_password": {"value": "swordfish"}}),
    ]
    assert not any(secret in json.dumps(replies, default=str) for secret in ("Hunter2xyz", "swordfish", ": 123456"))


def test_a_fact_about_passwords_is_not_a_password(api):
    text = "I never reuse one, and never will"
    assert api.save(text, facts=[{"key": "reuses_password", "value": "never"}])["content"] == text
    assert api.fact("site/requires_password", True)["value"] == "true"


def test_an_ordinary_word_is_masked_only_where_it_stands_and_a_project_keeps_its_name(api):
    saved = api.save("POSTGRES_PASSWORD=postgres for the local postgres container.", project="postgres")
    assert (saved["content"], saved["project"]) == (
        f"POSTGRES_PASSWORD={MASK} for the local postgres container.",
        "postgres",
    )
    saved = api.save("PASSWORD=atlas2024 and again atlas2024", project="atlas2024")
    assert (saved["content"].count(MASK), saved["project"]) == (2, "atlas2024")
    assert api.post("/save_state", goal="PASSWORD=atlas2024", project="atlas2024")["project"] == "atlas2024"
